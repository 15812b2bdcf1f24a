"""Elementwise operators on a flat tensor."""
