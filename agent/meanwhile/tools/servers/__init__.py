"""What MCP servers and coding agents share: their files, consent and processes."""
