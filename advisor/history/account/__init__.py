"""What the advisor saved or lost."""
