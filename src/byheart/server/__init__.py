"""`byheart serve`: the REST API, MCP over HTTP and the review page. It needs the extra `server`."""
