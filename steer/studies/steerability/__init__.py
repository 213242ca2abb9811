"""Conditional steerability: a model's preference between two values, and how far steering moves it."""

from steer.studies.steerability.study import Steerability

__all__ = ["Steerability"]
