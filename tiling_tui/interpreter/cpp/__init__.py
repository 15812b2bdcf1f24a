"""From C++ text to its tree: tokens, the preprocessor and the parser."""
