"""Importing this registers steer's own formats."""

from steer.formats import acceptable, choice, open_ended, tools

__all__ = ["acceptable", "choice", "open_ended", "tools"]
