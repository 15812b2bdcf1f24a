"""Turns findings and figures into English or Chinese text."""
