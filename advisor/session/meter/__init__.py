"""What a session was billed, how large its context is, and what its cache holds."""
