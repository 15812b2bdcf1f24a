"""Reads C++ and pyasc host code into setter calls, without running it."""
