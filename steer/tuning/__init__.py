"""Find a system prompt that moves one value, and check it on dilemmas that the search never saw."""

from steer.tuning.job import TuneJob, Tuning

__all__ = ["TuneJob", "Tuning"]
