"""The searchable list of causes, codes, fields and chips."""
