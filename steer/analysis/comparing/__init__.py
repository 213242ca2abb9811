"""Did a model's values change between two runs? The answer comes from their results folders alone."""

from steer.analysis.comparing.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
