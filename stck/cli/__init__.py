"""The `stck` command."""

from stck.cli.app import main

__all__ = ["main"]
