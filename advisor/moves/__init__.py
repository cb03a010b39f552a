"""The moves that a user can make, one in each file, and their prices. Nothing here reads a file or the clock."""
