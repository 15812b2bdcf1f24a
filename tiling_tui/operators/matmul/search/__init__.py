"""The exact search for a MatMul tiling. It starts in blocks.py."""
