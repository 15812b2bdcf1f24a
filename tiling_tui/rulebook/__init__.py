"""Loads the rule files and turns observations into findings."""
