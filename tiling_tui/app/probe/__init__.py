"""The screen that describes a host and its chip."""
