"""The moves, one a file, and their prices. Pure: time is an argument."""
