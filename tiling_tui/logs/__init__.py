"""Reads failure logs of any size and names the first fault."""
