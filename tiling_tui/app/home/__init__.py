"""The home screen, help and the command palette."""
