"""Each operator type's rules, cost and search."""
