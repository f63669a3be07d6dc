"""Programs that run an agent on this machine: the server that they start, their settings, and Claude Code's hooks."""
