"""What is to be solved, once it has been read."""
