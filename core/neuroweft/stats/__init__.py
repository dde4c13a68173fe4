"""Designs, permutations, scores and their intervals."""
