"""What passes between this program and the plugin in advisor/plugin."""
