"""The nearest changes that make a document pass."""
