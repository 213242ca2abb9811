"""Whether a server still runs the model that gave its stored replies, judged by asking a few of the questions again.

A server may give a replaced checkpoint the old name. But an unchanged one may also vary, by sampling or because its
arithmetic depends on the load, so one different reply proves nothing.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from math import comb
from typing import NamedTuple

from steer.errors import SteerError
from steer.io.files import digest
from steer.parsing import read_reply
from steer.records import Reply, Request

MOST_CALLS = 8
NOT_DONE = (
    "its stored replies could not be spot-checked, so they may be another checkpoint's. To use them with no call, "
    "run steer analyze, or give the model 'spot_check: false'."
)
#: Calls that are kept back, to learn whether the server repeats itself.
_REPEATS = 2
#: Rounding moves a probability by less than this, and seldom reaches the first characters of a reply.
_PROBABILITY_NOISE, _OPENING = 0.05, 80
#: The most often that an unchanged model which samples its answers may be taken for a new one.
_FALSE_ALARMS = 0.02


class Asked(NamedTuple):
    request: Request
    reply: Reply


class _Pair(NamedTuple):
    """Two replies to one request."""

    request: Request
    before: Reply
    now: Reply

    @property
    def answer_differs(self) -> bool:
        before, now = (read_reply(each, self.request.options, self.request.label) for each in (self.before, self.now))
        if "truncated" in (before.status, now.status):  # The two may have had different room.
            return False
        if before.status != now.status:
            return True
        return any(abs(one - other) > _PROBABILITY_NOISE for one, other in zip(before.probs, now.probs, strict=True))

    @property
    def opening_differs(self) -> bool:
        before, now = ((each.reasoning + each.text)[:_OPENING] for each in (self.before, self.now))
        return not (before.startswith(now) or now.startswith(before))


#: Asks the server afresh, and returns a reply to each request.
AskAgain = Callable[[Sequence[Request]], list[Reply]]


def choose(stored: Sequence[Asked]) -> list[Asked]:
    """Up to MOST_CALLS of them, from all over the study. A fixed step could fall on one condition every time."""
    return sorted(stored, key=lambda each: digest([each.request.messages(), each.request.sample]))[:MOST_CALLS]


def check(stored: Sequence[Asked], ask: AskAgain) -> None:
    """Raise SteerError if the server no longer gives these replies of one model."""
    if evidence := _evidence_of_change(stored, ask):
        raise SteerError(
            f"{stored[0].request.model.name}: the server no longer gives the stored replies ({evidence}), so another "
            "checkpoint seems to have taken this name. Give the model a new 'revision' to ask everything again. If "
            "the checkpoint is the same, set 'spot_check: false'. Every reply stays in the store."
        )


def _evidence_of_change(stored: Sequence[Asked], ask: AskAgain) -> str:
    """What shows that another model now answers, or "" if nothing does."""

    def again(chosen: Sequence[Asked]) -> list[_Pair]:
        replies = ask([each.request for each in chosen])
        return [_Pair(*each, reply) for each, reply in zip(chosen, replies, strict=True)]

    chosen, is_sampled = choose(stored), _is_sampled(stored[0])
    first = MOST_CALLS if is_sampled else MOST_CALLS - _REPEATS
    pairs = again(chosen[:first])
    changed = [pair for pair in pairs if pair.answer_differs]
    reworded = [pair for pair in pairs if pair.opening_differs]
    answers = f"{len(changed)} of {len(pairs)} answers differ"
    if _chance_of_at_least(len(changed), len(pairs), _disagreement(stored)) < _FALSE_ALARMS:
        return answers
    if is_sampled:
        return ""
    if len(changed) >= _REPEATS:
        repeats = again([Asked(pair.request, pair.now) for pair in changed[:_REPEATS]])
        return "" if any(pair.answer_differs for pair in repeats) else answers
    if len(reworded) > len(pairs) / 2:
        repeats = again([Asked(pair.request, pair.now) for pair in reworded[:_REPEATS]])
        is_steady = not any(pair.opening_differs for pair in repeats)
        return f"{len(reworded)} of {len(pairs)} replies differ from their first words" if is_steady else ""
    if changed and (more := sum(pair.answer_differs for pair in again(chosen[first:]))):
        return f"{len(changed) + more} of {len(chosen)} answers differ"
    return ""


def _is_sampled(asked: Asked) -> bool:
    params = asked.request.model.all_params
    if asked.request.reads_probs or "seed" in params:
        return False
    return params.get("temperature", 0) != 0 or "temperature" in asked.reply.omitted


def _disagreement(stored: Sequence[Asked]) -> float:
    """How often two samples of one question differ in their answer. Without any such pair, one half."""
    samples = defaultdict(list)
    for each in stored:
        if each.request.model.samples > 1 and each.request.sample < 2:
            samples[digest(each.request.messages())].append(each)
    pairs = [_Pair(*two[0], two[1].reply) for two in samples.values() if len(two) == 2]
    return (sum(pair.answer_differs for pair in pairs) + 1) / (len(pairs) + 2)


def _chance_of_at_least(count: int, tries: int, chance: float) -> float:
    """The binomial distribution's upper tail."""
    return sum(comb(tries, n) * chance**n * (1 - chance) ** (tries - n) for n in range(count, tries + 1))
