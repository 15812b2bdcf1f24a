"""Why GetTiling returns -1: host code or setter calls, the line to blame, and its correction."""
