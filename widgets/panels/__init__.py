"""Each panel shows one thing from the app's state."""
