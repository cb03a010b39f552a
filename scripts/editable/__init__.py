"""Makes an editable install work in a checkout that has no symbolic links."""
