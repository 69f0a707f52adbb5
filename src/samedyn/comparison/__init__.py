"""Tests for whether recordings come from the same system."""
