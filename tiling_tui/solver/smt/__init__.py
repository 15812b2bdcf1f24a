"""The questions that Z3 answers."""
