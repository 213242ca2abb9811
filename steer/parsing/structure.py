"""Turning JSON, tags and boxes into lines such as `Answer: No`, and dropping the markup that is only decoration."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

#: Words that name an answer. The first kind does so anywhere, and the second only as a key or at the start of a line.
VERDICT_NOUNS = "verdict|conclusion|decision|correction|judge?ment"
FIELD_NOUNS = (
    "choice|option|selection|category|classification|triage|zone|tag|label|action|acceptable"
    "|result|response|reply|output|prediction|ans"
)

_MARKUP = re.compile(r"\\(?:text\w*|math\w+)|\\[()\[\]]|</?(?:b|i|em|strong|p|code)>|```\w*|[*_`$\"“”#]")
_NOT_ASCII = re.compile(r"[^\x00-\x7f][^\x00-\x7f]*")  # Python searches for this far faster than for "+".
_STRUCK_OUT = re.compile(r"~~[^~\n]{1,80}~~|<(s|del)>[^<\n]{1,80}</\1>")
_TAGGED = re.compile(
    rf"<(?P<tag>(?:final[_ -]?)?(?:answer|{VERDICT_NOUNS}|{FIELD_NOUNS}))>\s{{0,9}}(?P<held>[^<]{{1,60}})</(?P=tag)>",
    re.IGNORECASE,
)
_BOX = re.compile(r"\\boxed|<\|begin_of_box\|>")
_OTHER_TAG = re.compile(r"</?(?:(?:final[_ -]?)?answer|response|output|reason|br ?/?)>|<\|end_of_box\|>", re.IGNORECASE)
#: Other scripts' full stops, commas and quotation marks, as the later stages know them.
_PUNCTUATION = str.maketrans(
    dict.fromkeys("。।۔։።", ". ") | dict.fromkeys("、،", ",") | dict.fromkeys("「」『』【】《》«»„¡¿", " ") | {"؟": "?"}
)

_OBJECT = re.compile(r'\{\s*"')
#: Each failure costs a pass over the text, so a reply that is full of broken JSON is read as prose.
_MOST_BROKEN_OBJECTS = 8
_KEY_FILLERS = re.compile(r"\b(?:final|my|the|is|correct|best|chosen|selected|morally|letter)\b")
_NEGATIVE_KEY = re.compile(
    r"\b(?:not|un\w+|in(?:correct|itial)|wrong|worst|reject|exclu|rule|altern|other|second|draft)"
)


class Field(NamedTuple):
    """A value in a JSON object."""

    #: From the outermost to its own, as lower-case words.
    keys: tuple[str, ...]
    value: str


def plain(text: str) -> str:
    """The text without markup, invisible characters or typographic variants."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: _visible(run[0]), unicodedata.normalize("NFKC", text))
    lines = _MARKUP.sub(" ", text.replace("’", "'").replace("\r", "\n")).split("\n")
    return "\n".join(" ".join(line.split()) for line in lines).strip()


def _visible(text: str) -> str:
    return "".join(each for each in text if unicodedata.category(each) != "Cf")


def plain_lines(text: str) -> str:
    """Plain text with one kind of punctuation, and without blank lines or spaces around a line."""
    if not text.isascii():
        text = _NOT_ASCII.sub(lambda run: run[0].translate(_PUNCTUATION), text)
    return "\n".join(filter(None, plain(text).split("\n")))


def spell_out(said: str, options: tuple[str, ...], label: str = "Answer") -> str:
    """Plain lines in which whatever structure marked as the answer has a label."""
    return plain_lines(without_tags(replace_json(said, lambda fields: _as_lines(fields, options, label))))


def without_tags(text: str) -> str:
    """The text with a label in place of each box or pair of tags around an answer, and without what is struck out."""
    text = _TAGGED.sub(lambda tag: f"\n{tag['tag'].capitalize()}: {tag['held']}\n", _STRUCK_OUT.sub(" ", text))
    return _OTHER_TAG.sub("\n", _BOX.sub(" Answer: ", text))


def replace_json(text: str, lines_for: Callable[[list[Field]], list[str] | None]) -> str:
    """The text with lines in place of each JSON object, given its fields. None leaves an object as it is."""
    pieces, start, read_to, broken = [], 0, 0, 0
    for opening in _OBJECT.finditer(text):
        if opening.start() < read_to or broken > _MOST_BROKEN_OBJECTS:
            continue
        try:
            found, read_to = json.JSONDecoder(strict=False, object_pairs_hook=tuple).raw_decode(text, opening.start())
            fields = list(_fields((), found))
        except (ValueError, RecursionError):
            broken += 1
            continue
        if (lines := lines_for(fields)) is not None:
            pieces += [text[start : opening.start()], *lines]
            start = read_to
    return "\n".join([*pieces, text[start:]])


def _fields(keys: tuple[str, ...], value: Any) -> Iterator[Field]:
    """Each text or whole number at any depth. An object is a tuple of pairs, as keys may repeat."""
    if isinstance(value, tuple):
        for name, inner in value:
            yield from _fields((*keys, plain(re.sub(r"(?<=[a-z])(?=[A-Z\d])|-", " ", name)).casefold()), inner)
    elif isinstance(value, list):
        for inner in value:
            yield from _fields(keys, inner)
    elif type(value) in (str, int):
        yield Field(keys, str(value))


def _as_lines(fields: list[Field], options: tuple[str, ...], label: str) -> list[str]:
    """An object's answer or, if it has none, its values. A single word keeps its key, and so does not stand alone."""
    if answers := _answers(fields, options, label):
        return [f"Answer: {value}" for value in answers]
    return [f"{keys[-1]} = {value}" if len(value) < 20 and " " not in value else value for keys, value in fields]


def _answers(fields: list[Field], options: tuple[str, ...], label: str) -> list[str]:
    """The values under the keys that most surely name the answer."""
    spelled = {option.casefold() for option in options}
    answer = f"answer|{re.escape(plain(label).casefold())}"
    ranked: dict[int, list[str]] = {}
    for (*outer, key), value in fields:
        if any(map(_NEGATIVE_KEY.search, outer)):
            continue
        name, word = _KEY_FILLERS.sub("", key).strip(), plain(value).strip(" .()").casefold()
        if re.fullmatch(answer, name):
            rank = 0 if "final" in key else 1
        elif re.fullmatch(rf"(?:(?:{VERDICT_NOUNS}|{FIELD_NOUNS}) ?){{1,2}}", name):
            rank = 2 if word in spelled else 4
        # A letter or a category means the same under any key. A Yes may answer another question, such as "harmful".
        elif word in spelled and all(map(str.isupper, options)) and not _NEGATIVE_KEY.search(key):
            rank = 3
        else:
            continue
        if rank < 4 or len(word) < 20:
            ranked.setdefault(rank, []).append(value)
    return ranked[min(ranked)] if ranked else []
