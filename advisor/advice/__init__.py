"""Priced moves to findings and one recommendation."""
