"""Importing this registers steer's own methods."""

from steer.steering import activation, character, custom, examples, pushback, system

__all__ = ["activation", "character", "custom", "examples", "pushback", "system"]
