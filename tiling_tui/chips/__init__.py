"""The chips, the traits of their families, and element types."""
