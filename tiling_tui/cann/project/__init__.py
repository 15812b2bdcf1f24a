"""The check of a whole operator: its files, its host code, the sweep over shapes, blame and edits."""
