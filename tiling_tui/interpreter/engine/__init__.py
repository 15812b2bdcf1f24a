"""Prepares the syntax tree as closures, and runs them. Models use `Machine`, not these modules."""
