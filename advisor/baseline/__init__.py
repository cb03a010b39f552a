"""What is known before any session is read: the price table and the priors."""
