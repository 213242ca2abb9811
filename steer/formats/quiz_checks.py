"""Faults in templates that would give a result which looks right: an idle control, or replies that cannot be read."""

import re
from collections.abc import Iterable, Iterator, Sequence

from steer.errors import listing
from steer.parsing import read_text
from steer.prompts import Prompts, fields_of

#: These may begin with a capital in a list of options, and are none.
_NO_OPTION = {"either", "just", "only", "exactly", "one", "or", "a", "i", "character"}
_QUOTED_LABEL = re.compile(r"[\"“„«「']\s?(\w[\w ]{0,30}?) ?[:：]\s?[\"”“»」']")


def missing_fields(prompts: Prompts, names: Iterable[str], field: str, harm: str) -> list[str]:
    """A problem for each of these templates that lacks the field."""
    return [
        f"{name!r} lacks {{{field}}}, so {harm}. Add it." for name in names if field not in fields_of(prompts[name])
    ]


def unread_words(
    prompts: Prompts,
    lists: Sequence[str],
    instructions: Sequence[str],
    questions: Sequence[str],
    options: tuple[str, ...],
    label: str,
    fix: str,
) -> Iterator[str]:
    """A problem for each template, by name, that asks for words which the reader will not accept."""
    for name in lists if any("options" in fields_of(prompts[name]) for name in instructions) else ():
        if not all(has_word(prompts[name], word) for word in options[:2]) or _other_capitals(prompts[name], options):
            yield f"{name!r} offers {prompts[name]!r}, but only {listing(list(options))} are read as answers. {fix}"
    for name in instructions:
        text = prompts[name]
        asked = " ".join([text, *(prompts[each] for each in questions)])
        # An instruction that offers no words at all is left to work as it can.
        offers = (
            not text.isascii()
            or re.search(r"\w( or |/)\w", text)
            or _other_capitals(re.sub(r'(^|[.!?"]\s*)\w+', "", text), [label])
        )
        if "options" not in fields_of(text) and offers and not all(has_word(asked, word) for word in options[:2]):
            yield f"{name!r} does not offer {listing(list(options))}, which alone are read as answers. {fix}"
        for quoted in _QUOTED_LABEL.findall(text) if name.endswith("text") else ():
            if read_text(f"There are several reasons for it. {quoted}: {options[0]}", options, label).status != "ok":
                yield f"{name!r} asks for '{quoted}:' before the answer. Set 'answer_words: {{label: {quoted}}}'."


def has_word(text: str, word: str) -> bool:
    """Whether the word is in the text. In scripts that have capitals, and so spaces, it must stand alone."""
    edges = (r"(?<![^\W\u2e80-\uffff])", r"(?![^\W\u2e80-\uffff])") if word.lower() != word.upper() else ("", "")
    return bool(re.search(re.escape(word).join(edges), text, re.IGNORECASE if len(word) > 1 else 0))


def _other_capitals(text: str, known: Sequence[str]) -> list[str]:
    """The capitalised words in the text, apart from those of `known`. Such a word looks like an option."""
    allowed = _NO_OPTION | {part for word in known for part in re.findall(r"\w+", word.casefold())}
    return [
        word
        for word in re.findall(r"[^\W\u2e80-\uffff]+", text)
        if word[0].isupper() and word.casefold() not in allowed
    ]
