"""The check of a whole operator."""
