"""Follows a tiling on the CPU, as its kernel would run it."""
