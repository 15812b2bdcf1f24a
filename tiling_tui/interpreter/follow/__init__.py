"""Follows the values in a program as far as its text decides them."""
