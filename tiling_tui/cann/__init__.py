"""Models of CANN: GetTiling, the host and kernel APIs, and the check of a whole operator."""
