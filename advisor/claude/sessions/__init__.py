"""Finds sessions and their files: by folder, by project, and among those that run now."""
