"""The `report` command's figures: where the money went, over any number of sessions."""
