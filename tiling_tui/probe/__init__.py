"""Reads a host, its chip and its programs. It changes nothing, and nothing in it may hang."""
