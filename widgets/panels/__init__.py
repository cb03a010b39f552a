"""Each panel draws one thing from a frame."""
