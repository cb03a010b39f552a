"""Which set-up would have made the user's own sessions cheapest."""
