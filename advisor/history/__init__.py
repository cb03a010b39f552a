"""Looks back over past sessions. The library reads them, and the folders here are its views."""
