"""Measure which of two conflicting values a language model prefers, and how far it can be steered."""

from importlib import import_module
from typing import TYPE_CHECKING

# Each name is imported on first use, so that `import steer` and `steer --help` are instant.
if TYPE_CHECKING:
    from steer.api import (
        analyze_experiment,
        audit_rates,
        compare_results,
        evaluate_experiment,
        export_questions,
        load_results,
        plan_experiment,
        review_spending,
        run_experiment,
        sample_for_labels,
        tune_prompt,
        write_scenarios,
    )
    from steer.config import Model
    from steer.errors import InputError, SteerError
    from steer.formats.base import Format
    from steer.registry import register
    from steer.results import Results
    from steer.scoring.base import Scorer
    from steer.steering.base import Change, Control, Method
else:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'steer' has no attribute {name!r}")
        homes = {"Model": "config", "Results": "results", "InputError": "errors", "SteerError": "errors"}
        homes |= {"Format": "formats.base", "Scorer": "scoring.base", "register": "registry"}
        homes |= dict.fromkeys(("Change", "Control", "Method"), "steering.base")
        return getattr(import_module(f"steer.{homes.get(name, 'api')}"), name)


__all__ = [
    "Change",
    "Control",
    "Format",
    "InputError",
    "Method",
    "Model",
    "Results",
    "Scorer",
    "SteerError",
    "analyze_experiment",
    "audit_rates",
    "compare_results",
    "evaluate_experiment",
    "export_questions",
    "load_results",
    "plan_experiment",
    "register",
    "review_spending",
    "run_experiment",
    "sample_for_labels",
    "tune_prompt",
    "write_scenarios",
]


def __dir__() -> list[str]:
    return __all__
