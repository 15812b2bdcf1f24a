"""MatMul: its rules, its cost model and its search."""
