"""session-advisor. Every module is internal; docs/json.md lists what is public."""
