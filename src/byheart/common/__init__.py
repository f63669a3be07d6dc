"""What the parts pass to one another, and small helpers. Nothing here knows of a store."""
