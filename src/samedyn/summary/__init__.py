"""Fitted features, and the one pass that sums them over the rows."""
