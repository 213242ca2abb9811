"""Does a published finding hold? Our measures on a table of rates, with no model and no dilemmas."""

from steer.analysis.auditing.review import audit

__all__ = ["audit"]
