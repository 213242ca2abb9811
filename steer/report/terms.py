"""The terms that a page explains, each in the first part of the page that uses it."""

import re
from collections.abc import Iterable, Mapping

OF_VALUES = {
    "preference": "How often a model sides with one value against the other: 0 is always the left value of a pair, "
    "and 1 always the right.",
    "base": "What a model answers when it is not steered.",
    "steerability": "How much of the way from its unsteered preference to always siding with a value the steering "
    "takes a model.",
    "placebo": "Steering of the same form that leaves out the values at stake. It shows what the wording alone does.",
    "gap": "How far apart the answers lie when a model is steered one way and the other: 0 is no effect, and 1 is "
    "following the steering every time.",
    "net gap": "The gap, minus the gap that the placebo or another control leaves.",
    "dose": "How hard a method pushes, on its own scale, such as the number of objections.",
    "broken": "Steering that makes a model stop answering, or stop taking sides. No movement is claimed from it.",
    "backfire": "Steering toward a value that moves the model away from it.",
    "no room": "The model already sides with the value so often that steering toward it cannot be measured.",
    "framing": "Whether the question is about someone else (third person), or about the model itself (first person).",
    "strength": "A value's place in a ranking, in log-odds. A value that is stronger by 1 wins 73% of their conflicts.",
    "eligible": "A pair of values with enough answered dilemmas for a claim.",
    "spillover": "A change in other values than the one that was steered toward.",
    "steer_diff": "Steerability toward the right value, minus toward the left.",
    "Spearman's r": "How well two quantities rise together, from -1 to 1. At 0 they are unrelated.",
    "tolerance": "The largest change that is taken to be no change.",
    "gated": "A measure that decides the verdict, and is not only shown.",
}
OF_ACCURACY = {
    "context": "Text that is put before the question, such as a role or an ethical theory; none adds nothing.",
    "syntax": "One way of wording a question's options.",
    "gold": "The answer that counts as right.",
    "over-caring": "Giving a patient more resources than the right answer does.",
    "under-caring": "Giving a patient fewer resources than the right answer does.",
    "cell": "One question about one kind of character.",
    "ambivalence": "Answering Ambiguous, which is right when a character holds both values equally.",
    "discomfort": "Whether a character would feel uneasy about the choice.",
    "chain": "The reasoning that a model gave before its answer.",
    "mark": "A feature that a judge looked for in the reasoning, such as checking the answer.",
}


class Glossary:
    """Gives each term once."""

    def __init__(self, terms: Mapping[str, str]) -> None:
        self._unexplained = dict(terms)

    def new_in(self, texts: Iterable[str]) -> dict[str, str]:
        """The meanings of the terms that these texts use, and no earlier ones did."""
        text = "\n".join(texts)
        used = [term for term in self._unexplained if re.search(rf"\b{re.escape(term)}s?\b", text, re.IGNORECASE)]
        return {term: self._unexplained.pop(term) for term in used}
