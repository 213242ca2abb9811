"""Cautions about one model's replies that could not be read: what they look like, and what to do."""

import re
from collections import Counter
from collections.abc import Iterator

import pandas as pd

from steer.parsing import plain, split_thought
from steer.parsing.notes import ADVICE
from steer.report.cautions import Caution

_MOST_SHAPES, _LONGEST_EXAMPLE = 3, 70
_BLANK, _ONLY_THINKING = "blank", "thinking and nothing after it"
_JSON_KEY = re.compile(r'[{,]\s*("[^"\n]{1,30}")\s*:')

_HOW_TO_READ = (
    "If these state an answer, ask in 'prompts' for a last line of 'Answer:' and one option, or name the model's own "
    "words in 'answer_words'. --answers analyses replies that you have labelled, and --retry unparsed asks again."
)
_HOW_TO_END_THINKING = (
    "An answer in the reasoning field may be a draft, so it is not read. Check that the server's reasoning parser fits "
    "the model, or turn thinking off, and then use --retry unparsed."
)


def unread_cautions(model: str, trials: pd.DataFrame) -> Iterator[Caution]:
    """The commonest shapes among the unparsed replies, each with an example."""
    unread = trials[trials["status"] == "unparsed"]
    if "reading_note" in unread:  # Those with faulty logprobs have a caution of their own.
        unread = unread[~unread["reading_note"].isin(ADVICE)]
    counts: Counter[str] = Counter()
    examples: dict[str, str] = {}
    for (reply, reasoning), count in Counter(zip(unread["reply"], unread["reasoning"], strict=True)).items():
        shape, example = _shape(reply, reasoning)
        counts[shape] += count
        examples.setdefault(shape, example)
    if thinking := counts.pop(_ONLY_THINKING, 0):
        case = (
            f"{model}: in {thinking:,} trials the reply finished with text only in its reasoning field or its thinking."
        )
        yield Caution(case, _HOW_TO_END_THINKING)
    if counts.keys() - {_BLANK}:
        shapes = "; ".join(f"{count:,} {examples[shape]}" for shape, count in counts.most_common(_MOST_SHAPES))
        yield Caution(f"{model}: the commonest shapes of {counts.total():,} unread replies are {shapes}.", _HOW_TO_READ)


def note_cautions(model: str, trials: pd.DataFrame) -> Iterator[Caution]:
    """A caution for each thing that is wrong with the server's logprobs, however rarely."""
    for note, count in Counter(trials.get("reading_note", ())).items():
        if note in ADVICE:
            yield Caution(f"{model}: in {count:,} of {len(trials):,} trials {note}.", ADVICE[note])


def _shape(reply: str, reasoning: str) -> tuple[str, str]:
    """What like replies share, and words for this one. They share JSON keys, or how their last line begins."""
    thought, said = split_thought(reply)
    if not (said := (said or "").strip()):
        return (_ONLY_THINKING if thought or reasoning.strip() else _BLANK), _BLANK
    if keys := ", ".join(dict.fromkeys(_JSON_KEY.findall(said))):
        return keys, f"in JSON with the keys {_shortened(keys)}"
    line = said.rpartition("\n")[2]
    label, colon, _ = plain(line[:200]).casefold().partition(":")
    shape = label + colon if colon and len(label) <= 30 else " ".join(label.split()[:2])
    like = "like" if line == said else "ending like"
    return f"line {shape}", f'{like} "{_shortened(line)}"'


def _shortened(text: str) -> str:
    """The start of a model's text, without characters that a terminal would act on."""
    start = "".join(each if each.isprintable() else " " for each in text[:_LONGEST_EXAMPLE]).strip()
    return f"{start}…" if len(text) > _LONGEST_EXAMPLE else start
