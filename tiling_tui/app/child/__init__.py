"""Runs jobs in a child process, where even Z3 can be stopped at once."""
