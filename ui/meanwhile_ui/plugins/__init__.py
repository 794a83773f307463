"""Managing plugins and MCP servers: the windows that the Plugins page opens."""
