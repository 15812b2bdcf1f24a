"""The logical questions: is there any tiling, which rules conflict, and what is the nearest change."""
