"""Keeping a cache warm: the price of pings, the caps on them, and each run from start to end."""
