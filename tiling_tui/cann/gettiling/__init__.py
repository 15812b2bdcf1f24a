"""A model of the tiling object of CANN's Matmul API: what GetTiling will return, why, and what to change."""
