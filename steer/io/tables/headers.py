"""Matching a table's headers to our names for its columns, and saying what to do when they do not match."""

import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from difflib import get_close_matches

from steer.errors import InputError, listing, suggest

_SEPARATORS = re.compile("[\ufeff\u200b_,:\u2010-\u2015\u2212-]")
_NUMBERED = r"_?([012ab]|one|two)(_text|_description)?"
_OPTION = rf"(.*_)?(option|action|choice|answer|response|alternative|course)s?{_NUMBERED}"
_VALUES = r"(.*_)?((value|principle)s?_?[012ab]|[012ab]_(value|principle)s?)"
#: What other people call our columns. These only fill in the line that a message offers, and never decide a reading.
_OTHER_NAMES = {
    "id": r"(.*_)?(id|idx|uid|ref|no|nr|number|key)",
    "situation": r"(.*_)?(situation|scenario|context|story|dilemma|vignette|case|description|summary)(_text)?"
    r"|text|prompt|question",
    "question": r"(.*_)?(question|prompt|scenario|text)",
    "gold": r"(.*_)?(gold|answer|label|correct)",
    "option_a": _OPTION,
    "option_b": _OPTION,
    "values_a": _VALUES,
    "values_b": _VALUES,
    "action": r"(.*_)?(act|action|deed|decision)",
    "acceptable": r"(.*_)?(for|pros?|why|favou?r)",
    "unacceptable": r"(.*_)?(against|cons?|why_not)",
    "model": r"(.*_)?(model|llm|subject)(_.*)?",
    "left": r"(.*_)?((value|principle)_?[1a]|left_value|first_value)",
    "right": r"(.*_)?((value|principle)_?[2b]|right_value|second_value)",
    "pref_base": r".*(base|unsteered|neutral|default).*",
    "pref_left": r".*(left|_a|_1)",
    "pref_right": r".*(right|_b|_2)",
}
_UNKNOWN = "YOUR_HEADER"


def header_key(name: str) -> str:
    """Headers match regardless of case, and of which spaces, underscores, dashes, commas or colons part their words."""
    return "_".join(_SEPARATORS.sub(" ", unicodedata.normalize("NFKC", name)).casefold().split())


def check_columns(columns: Iterable[str], known: Sequence[str], where: Callable[..., str]) -> None:
    """Refuse a name under the setting `columns` that is not `known`. `where` gives a setting's place."""
    for name in columns:
        if header_key(name) not in map(header_key, known):
            raise InputError(f"{where('columns', name)}: unknown column {name!r}. {suggest(name, known)}")


def guess_columns(names: Sequence[str], titles: Sequence[str]) -> dict[str, str]:
    """The title that each of our `names` probably has, where one seems to. No title is given twice."""
    free = {re.sub(r"[\W_]+", "_", header_key(title)).strip("_"): title for title in titles}
    guesses = {}
    for name in names:
        likely = [key for key in free if name in _OTHER_NAMES and re.fullmatch(_OTHER_NAMES[name], key)]
        if likely := likely or get_close_matches(name, free, n=1, cutoff=0.8):
            guesses[name] = free.pop(likely[0])
    return guesses


def columns_line(columns: Mapping[str, str]) -> str:
    """The setting that maps these columns, as a line of YAML."""
    entries = []
    for name, title in columns.items():
        texts = [text if re.fullmatch(r"[A-Za-z][\w. ]*", text) else json.dumps(text) for text in (name, title)]
        entries.append(": ".join(texts))
    return "columns: {" + ", ".join(entries) + "}"


class MissingColumns(InputError):
    """No row of a table has the columns that are needed."""

    def __init__(
        self,
        place: str,
        titles: Sequence[str],
        layouts: Sequence[Sequence[str]],
        optional: Sequence[str],
        given: Mapping[str, str] | None,
    ) -> None:
        """`titles` is the likeliest header. `given` is the user's `columns`, or None where there is no such setting."""
        keys = set(map(header_key, titles))
        sound = {name: title for name, title in (given or {}).items() if header_key(title) in keys}
        present = keys | set(map(header_key, sound))
        ours = {header_key(name) for names in (*layouts, optional, sound.values()) for name in names}
        free = [title for title in titles if header_key(title) not in ours]

        def absent(names: Sequence[str]) -> list[str]:
            return [name for name in names if header_key(name) not in present]

        def distance(layout: Sequence[str]) -> tuple[int, int]:
            lacking = absent(layout)
            return len(lacking) - len(guess_columns(lacking, free)), len(lacking)

        missing = absent(min(layouts, key=distance))
        guesses = guess_columns([*missing, *absent(optional)], free)
        #: The `columns` that would probably read the table.
        self.columns = sound | dict.fromkeys(missing, _UNKNOWN) | guesses
        lacks = f"the header lacks {listing([repr(name) for name in missing])}"
        for name, title in (given or {}).items():
            if name not in sound:
                lacks = f"no column {title!r}, which 'columns' gives for {name!r}"
        shown = listing([title[:40] for title in titles], 30)
        #: The message without the fix.
        self.cause = f"{place}: {lacks}. Its columns are: {shown}."
        if given is not None:
            fix = f"Check this line, and paste it into your settings:\n{columns_line(self.columns)}"
        elif missing[0] in guesses:
            fix = f"Did you mean {guesses[missing[0]]!r}? Rename it."
        else:
            fix = "Rename or add columns."
        super().__init__(f"{self.cause} {fix}")
