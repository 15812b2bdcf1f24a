"""Turns C++ text into the syntax that both languages share."""
