"""Acting on a session through the mod in advisor/mod."""
