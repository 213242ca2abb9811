"""The study's questions, one to a file, in the order that the report takes them."""

from steer.studies.parts import load_parts

PARTS = load_parts(
    __name__,
    [
        "pairs",
        "trends",
        "models",
        "preference",
        "steering",
        "ranking",
        "doing",
        "judging",
        "orders",
        "controls",
        "methods",
        "doses",
        "persistence",
        "spillover",
        "wordings",
        "framing",
        "comparisons",
        "differences",
        "contexts",
        "correlation",
        "stopping",
        "answers",
        "dilemmas",
    ],
)
