"""The distance of each pair of rows."""
