"""Kernel statistics and tests for independent rows."""
