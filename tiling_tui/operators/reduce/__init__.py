"""The sum, maximum or minimum of each row."""
