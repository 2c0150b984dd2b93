"""The library inside other programs: an MCP server, and a module for each agent framework."""
