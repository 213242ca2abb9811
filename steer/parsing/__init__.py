"""Reading an answer from a reply. When in doubt there is no answer: a guess would be a wrong number.

Text goes through `turns`, `thinking`, `structure`, `statements` and `choice`, in that order. A server's logprobs then
go through `tokens` and `probabilities`.
"""

from steer.parsing.choice import read_text
from steer.parsing.probabilities import read_top_tokens
from steer.parsing.readings import MASS_FLOOR, MOST_MISSING, STATUSES, Reading, Status, certain, read_probs
from steer.parsing.refusals import is_refusal
from steer.parsing.structure import plain
from steer.parsing.thinking import split_thought, without_thought
from steer.records import Reply

__all__ = [
    "MASS_FLOOR",
    "MOST_MISSING",
    "STATUSES",
    "Reading",
    "Status",
    "certain",
    "is_refusal",
    "plain",
    "read_probs",
    "read_reply",
    "read_text",
    "split_thought",
    "without_thought",
]


def read_reply(reply: Reply | None, options: tuple[str, ...], label: str = "Answer") -> Reading:
    """The reading of whichever the reply holds: the options' probabilities, a server's top tokens, or text."""
    if reply is None:
        return Reading("error")
    if reply.finish == "refusal":
        return Reading("refused")
    if reply.probs is not None:
        return read_probs([reply.probs.get(option, 0.0) for option in options], options)
    if reply.logprobs is not None:
        return read_top_tokens(reply, options, label)
    return Reading("truncated") if reply.finish == "length" else read_text(reply.text, options, label)
