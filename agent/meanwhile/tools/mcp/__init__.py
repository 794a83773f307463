"""MCP servers, named in JSON files in the plugin folder, as a source of tools."""
