"""What the price of any move depends on: the cache, the limits, the sizes and the bills. Pure."""
