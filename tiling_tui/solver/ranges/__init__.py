"""Tilings for a range of shapes: the fewest buckets, each with formulas that are legal and near the best."""
