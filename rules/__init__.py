"""One rule a file. Each docstring is that rule's documentation."""
