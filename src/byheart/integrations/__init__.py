"""byheart inside other people's agents: the MCP server, hosts such as Claude Code, and adapters for frameworks."""
