"""Null distributions and p-values: rotations, permutations and ranks."""
