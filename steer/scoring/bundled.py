"""Importing this registers steer's own scorers."""

from steer.scoring import calls, judge, stated

__all__ = ["calls", "judge", "stated"]
