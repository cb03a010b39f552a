"""Acting on a session through the plugin in advisor/plugin."""
