"""Finding the token at which a reply's answer is written, among those that a server gave logprobs for."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate
from typing import NamedTuple

from steer.parsing.choice import read_text, with_ambiguous
from steer.parsing.statements import find_statements
from steer.parsing.structure import spell_out
from steer.parsing.thinking import blank_special_tokens, find_parts
from steer.parsing.words import Words

_BYTES = re.compile(r"(?:bytes:)?((?:.?\\x[0-9a-fA-F]{2})+)|<0x([0-9a-fA-F]{2})>")
#: How tokenizers show a space and a new line.
_SPACES = str.maketrans("Ġ▁Ċ", "  \n")
_SPECIAL = re.compile(r"<[^<>]{2,40}>")
#: Each try reads the reply again, so of an option's many mentions only the first and the last few are tried.
_MOST_TRIES = 8


class Place(NamedTuple):
    #: The token in which a word begins, and the bytes of that token that come before the word.
    token: int
    lead: bytes


def token_bytes(token: str) -> bytes:
    """What a token stands for. One that holds part of a character is spelled `bytes:\\xe6`, `\\xe6` or `<0xE6>`."""
    if spelled := _BYTES.fullmatch(token):
        escapes = (spelled[1] or f"\\x{spelled[2]}").encode(errors="replace")
        return re.sub(rb"\\x([0-9a-fA-F]{2})", lambda code: bytes.fromhex(code[1].decode()), escapes)
    return token.translate(_SPACES).encode(errors="replace")


def spoken(text: str) -> str | None:
    """The text with spaces in place of its thinking and special tokens. None if the thinking never ended."""
    said = find_parts(text).said
    if said is None:
        return None
    pieces, end = [], 0
    for part in said:
        pieces += [" " * (part.start - end), text[part]]
        end = part.stop
    return blank_special_tokens("".join(pieces))


@lru_cache(maxsize=1024)  # Replies of a few tokens repeat.
def find_answer(said: str, cut: bool, options: tuple[str, ...], label: str) -> tuple[str, int]:
    """The option that was written, or else "", and how many letters come before the place where it is first stated."""
    words = with_ambiguous(options)
    if cut or (said.strip().isalpha() and not words.alone(said)):  # A reply of only "Amb" has chosen too.
        said = _completed(said, words)
    answer = read_text(said, options, label).answer
    if cut and not answer:  # A few tokens are too few to tell a concession from a verdict.
        answer = words.opening(spell_out(said, options, label))[0]
    mentions = [each for each in words.anywhere.finditer(said) if answer in options and words.option(each) == answer]
    whole = [each for each in mentions if not re.match(r"[A-Za-z]", said[each.end() : each.end() + 1])]
    for mention in whole[:1] + whole[1:][-_MOST_TRIES:]:
        # A mention is the statement if the text up to there states the answer, and no longer does without it.
        before, after = said[: mention.start()], re.sub(r"(?s)(?<=\w)\W.*", "", said[mention.end() :][:30])
        if _times_stated(before + mention[0] + after, answer, words, label) > _times_stated(
            f"{before}~{after}", answer, words, label
        ):
            return answer, len(letters(before))
    return "", 0


def _times_stated(text: str, answer: str, words: Words, label: str) -> int:
    statements = find_statements(spell_out(text, words.options, label), words, label)
    return sum(each.option == answer for each in statements)


def _completed(said: str, words: Words) -> str:
    """A reply that was cut off inside an option, with the rest of that option. Empty if it could be one of several."""
    for start in re.finditer(r"(?<!\w)\w", said[-60:]):
        begun = said[-60:][start.start() :].rstrip("\ufffd")
        fits = [option for option in words.options if option.casefold().startswith(begun.casefold())]
        if fits and (len(begun) > 1 or not begun.isascii()):
            before = said[: max(0, len(said) - 60) + start.start()]
            if len(fits) == 1:
                return before + begun + fits[0][len(begun) :]
            return before
    return said


def letters(text: str) -> str:
    """The letters and digits. Servers trim and respell all else, so a text and its tokens are matched by these."""
    return "".join(filter(str.isalnum, text))


def find_place(tokens: Sequence[str], said: str, reasoning: str, letter: int) -> Place | None:
    """The token that holds this letter of what was said. None if the tokens spell something else, such as thinking."""
    if tokens and _SPECIAL.fullmatch(tokens[-1]) and tokens[-1] not in said:
        tokens = tokens[:-1]
    pieces = list(map(token_bytes, tokens))
    written = b"".join(pieces).decode(errors="surrogateescape")
    visible = spoken(written) or ""
    positions = [n for n, character in enumerate(visible) if character.isalnum()]
    own, wanted, thought = letters(visible), letters(said), letters(reasoning)
    if thought and own != wanted:  # The server took the thinking out of the text, but maybe not out of the tokens.
        if own.startswith(thought) and wanted.startswith(own[len(thought) :]):
            own, positions = own[len(thought) :], positions[len(thought) :]
        elif thought.startswith(own) and visible == written:
            return None
    if not wanted.startswith(own) or letter >= len(positions):
        return None
    offset = len(written[: positions[letter]].encode(errors="surrogateescape"))
    starts = [0, *accumulate(map(len, pieces))]
    token = bisect_right(starts, offset) - 1
    return Place(token, pieces[token][: offset - starts[token]])
