"""Noise, contrasts, nulls and intervals. Arrays go in and arrays come out, with no words."""
