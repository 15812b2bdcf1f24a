"""Follows C++ and pyasc without running them. It knows nothing of CANN."""
