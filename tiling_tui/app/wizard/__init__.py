"""The wizard that builds a problem."""
