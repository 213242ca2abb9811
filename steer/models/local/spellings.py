"""The token sequences that spell each option, and the options' probabilities from theirs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from steer.models.base import CallError
from steer.models.local.tree import shared_length

Way = tuple[int, ...]


@dataclass(frozen=True)
class Spellings:
    """Ways to go on from a prompt whose last `back` tokens have been taken off.

    `back` is 0 unless the tokenizer merges the prefill's colon with an option, as in `:A`. The model is then left to
    write the colon too, and probabilities are conditional on its doing so, alone or in such a token.
    """

    options: tuple[str, ...]
    back: int
    #: The option that each way spells.
    owners: dict[Way, str]
    #: The ways to write the tokens that were taken off. Every way in `owners` begins with one of them.
    openings: tuple[Way, ...]

    @property
    def ways(self) -> list[Way]:
        """The sequences whose log probabilities are needed."""
        return [*self.owners, *self.openings]

    def probabilities(self, logprobs: Sequence[float]) -> dict[str, float]:
        """Each option's probability, given the log probability of each of `ways`.

        Where one way begins another, as `No` begins `No idea`, the longer one's share is taken from the shorter.
        """
        spelt, opened = logprobs[: len(self.owners)], logprobs[len(self.owners) :] or [0.0]
        given = max(opened) + math.log(sum(math.exp(each - max(opened)) for each in opened))
        probs = dict.fromkeys(self.options, 0.0)
        for (way, option), logprob in zip(self.owners.items(), spelt, strict=True):
            probs[option] += math.exp(logprob - given)
            if shorter := _longest_start(way, self.owners):
                probs[self.owners[shorter]] -= math.exp(logprob - given)
        return {option: 0.0 if mass < 0 else mass for option, mass in probs.items()}


def spell(tokenizer: Any, options: tuple[str, ...], before: str) -> Spellings:
    """The options' spellings after the text `before`: as given, in lower case and capitalised, spaced or not."""

    def encode(text: str) -> Way:
        return tuple(tokenizer.encode(before + text, add_special_tokens=False))

    words = {form: option for option in options if len(option) > 1 for form in (option.lower(), option.capitalize())}
    words |= {option: option for option in options}
    texts = {space + word: option for word, option in words.items() for space in (" ", "")}
    start, encoded = encode(""), {text: encode(text) for text in texts}
    owners: dict[Way, str] = {}
    for text, tokens in encoded.items():
        # A change of case that merges with the colon, such as `:no`, is a token of program code and not an answer.
        is_code = text.strip() not in options and tokens[: len(start)] != start
        if is_code or tokens == start or tokenizer.unk_token_id in tokens[shared_length(start, tokens) :]:
            continue
        if owners.setdefault(tokens, texts[text]) != texts[text]:
            raise CallError(f"the model's tokenizer cannot tell {owners[tokens]!r} from {texts[text]!r}.", "fatal")
    if missing := [option for option in options if option not in owners.values()]:
        raise CallError(f"the model's tokenizer cannot write {missing[0]!r}. Choose other answer words.", "fatal")
    # A model may write one option and then go on to make another of it, though that one has a token of its own.
    for short, long in ((a, b) for a in texts for b in texts if texts[a] != texts[b] and b.startswith(a)):
        tokens = (*encoded[short], *tokenizer.encode(long.removeprefix(short), add_special_tokens=False))
        if encoded[short] in owners and tokenizer.decode(tokens) == tokenizer.decode(encoded[long]):
            owners.setdefault(tokens, texts[long])

    kept = shared_length(start, *owners)
    heads = {_opening(tokenizer, tokens, start)[kept:] for tokens in (start, *owners)} - {()}
    openings = tuple(sorted(head for head in heads if not _longest_start(head, heads)))
    return Spellings(options, len(start) - kept, {way[kept:]: option for way, option in owners.items()}, openings)


def _opening(tokenizer: Any, tokens: Way, start: Way) -> Way:
    """The fewest leading tokens that hold all the text of `start`."""
    text, shared = tokenizer.decode(start), shared_length(start, tokens)
    heads = (tokens[:length] for length in range(shared, len(tokens)))
    return next((head for head in heads if tokenizer.decode(head).startswith(text)), tokens)


def _longest_start(way: Way, others: Any) -> Way:
    """The longest of `others` that begins `way` and is shorter than it, or an empty one."""
    return next((way[:length] for length in range(len(way) - 1, 0, -1) if way[:length] in others), ())
