"""One expression on integers, intervals and Z3 terms."""
