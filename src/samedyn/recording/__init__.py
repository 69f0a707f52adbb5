"""Recordings: checked rows with their channels, time step and segments."""

from samedyn.recording.recording import Recording

__all__ = ["Recording"]
