"""Writes a tiling as host code."""
