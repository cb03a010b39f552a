"""What the price of any move depends on: the cache, the limits and the sizes. Nothing here reads a file."""
