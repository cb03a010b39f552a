"""The rules, one in each file. A rule's module docstring is its documentation for users."""
