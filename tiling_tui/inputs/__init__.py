"""Reads problems as people save and type them, and says what is wrong with them."""
