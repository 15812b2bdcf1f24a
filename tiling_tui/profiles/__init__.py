"""What Ascend's profilers write, and what it says about a slow kernel."""
