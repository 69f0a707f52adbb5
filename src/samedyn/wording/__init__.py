"""Findings as sentences, in the units and on the clock of the user's recordings."""
