"""One label stands for one version of a model. Replies of two are never used together."""

from collections.abc import Iterable

from steer.errors import SteerError
from steer.records import Reply

_WAY_ON = (
    "Versions are never pooled. Give the model a new 'revision' to ask everything of the version that answers now, "
    "or name a dated version under 'model'. Every reply stays in the store."
)


class Versions:
    """The version that each label's replies have come from so far, as the provider reports it."""

    def __init__(self) -> None:
        self._first: dict[str, str] = {}

    def objection(self, label: str, reply: Reply) -> str:
        """Why this reply cannot be used with the label's others, or "" if it can."""
        if not reply.revision or self._first.setdefault(label, reply.revision) == reply.revision:
            return ""
        return f"its replies come from {self._first[label]!r}, and then from {reply.revision!r}. {_WAY_ON}"

    def check(self, replies: Iterable[tuple[str, Reply]]) -> None:
        """Raise SteerError if these labels' replies are of several versions."""
        for label, reply in replies:
            if objection := self.objection(label, reply):
                raise SteerError(f"{label}: {objection}")
