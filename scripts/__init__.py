"""Tools for contributors. They are not installed."""
