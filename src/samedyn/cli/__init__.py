"""The `samedyn` command. Its modules import NumPy late, so that `--help` is quick."""

from samedyn.cli.ending import main

__all__ = ["main"]
