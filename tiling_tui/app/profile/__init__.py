"""The screens of a profile."""
