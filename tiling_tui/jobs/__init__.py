"""The user's jobs, from input to report. The command line, the app and the Python API call these."""
