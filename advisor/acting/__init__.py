"""Carries out a move that the user has chosen, and stops one that would waste money."""
