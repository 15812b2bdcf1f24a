"""Solving, the result, guided fixing and export."""
