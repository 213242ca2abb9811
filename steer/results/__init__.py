"""The results of a study, a comparison or an audit, and the folder that holds them."""

from steer.io.manifest import FORMAT_VERSION
from steer.results.loading import read_results
from steer.results.schema import write_table
from steer.results.writing import Results, Review

__all__ = ["FORMAT_VERSION", "Results", "Review", "read_results", "write_table"]
