"""The `samedyn` command. Its modules import NumPy late, so that `--help` is quick."""

from samedyn.cli.app import main

__all__ = ["main"]
