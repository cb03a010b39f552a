"""Following sessions as they grow, for the app. Knows nothing of Textual."""
