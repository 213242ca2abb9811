"""Recognising the options in plain text, in any script."""

import re
from functools import cache

from steer.parsing.structure import plain_lines

#: How far before or after a word its context is read. The bound keeps reading linear in a reply's length.
REACH = 300

_WRAPPING = r"[\s:'‘’(){}\[\]<>•✅❌-]*"
_CLOSING = r"[ '’)}\]>]*"
_DASH_OR_SYMBOL = r"[\u2010-\u2bff\U0001f000-\U0001faff]"
# An option ends there, or goes on with a reason. "No one knows" and "Ambiguous cases" state nothing.
_ENDS = (
    rf"(?:{_CLOSING}(?:$|[\n.,;:!(<\[]|{_DASH_OR_SYMBOL}|-\s)|\)\s"
    r"|\s+(?:it|because|since|as|the|this|that|(?-i:I)|she|he|they|but|though|although|given|from|for|with|instead"
    r"|over|rather|to(?= (?:option )?[a-z]\b)|reason(?= ?:))\b"
    # A new sentence after a letter. "A" may be the article, unless a word such as "Telling" follows.
    r"|(?-i:(?<=\b[B-H]) (?!Is |Would )[A-Z][a-z']*,? [a-z]|(?<=\bA) [A-Z][a-z]+ing [a-z]))"
)
#: "It is", in scripts that join it to the word before.
_COPULA = "(?: ?(?:입니다|이다|이에요|예요|です|だ|である|的|ครับ|ค่ะ))?"
_ALONE = r"[\s'(){}\[\]>.!]*"
CONTRAST = r"\b(?:but|however|yet|still|nevertheless|nonetheless|even so|that said)\b"


class Words:
    """The patterns for one set of options."""

    def __init__(self, options: tuple[str, ...]) -> None:
        self.options = options
        self.spellings = {plain_lines(option) or option: option for option in options}
        # The longest comes first, since one option may begin another.
        written = [re.escape(each) for each in sorted(self.spellings, key=len, reverse=True)]
        # A small letter is an option only with nothing after it, or the article "a" would be option A.
        spelled = "|".join(
            rf"(?-i:{each})|{each}(?={_CLOSING}(?:\.?(?:$|\n)|(?<=\))))" if len(each) == 1 else each for each in written
        )
        #: One option, as a regular expression that does not ask what follows.
        self.any = option = rf"(?:(?:option|choice) \(?)?({spelled}){_COPULA}(?!\w)"
        other = rf"(?<![a-z])(?!\1(?!\w)){option}"

        def pattern(source: str) -> re.Pattern[str]:
            return re.compile(source, re.IGNORECASE)

        self._opens = pattern(rf"{_WRAPPING}(?:(?:it is|it's|i would say|definitely|clearly) )?{option}(?={_ENDS})")
        # Two options are a list, a form or a table of shares if no more lies between them than marks, numbers, a remark
        # in brackets, and two short words: in another language, any may be the "or".
        marks = r"(?:[^\w(]|\d|\bx\b|\([^()\n]{0,30}\)|\((?![^()\n]{0,30}\))|\((?=\w{1,9}\)))"
        joins = r"(?:(?!not |over |than |to |of )[^\W\d]{1,7}[ .,]{0,2}(?<!\w(?=[a-z]))){0,2}"
        self._list = pattern(
            rf"(?:\W|x\b){{0,20}}(?:[a-z' ]{{0,12}}\s)?{option}"
            rf"(?:{marks}{{1,30}}|(?:(?!\n|\. ){marks}){{1,9}}{joins}){other}"
            rf"(?={_CLOSING}(?:$|[^\w '-]|\d|- |x\b|or\b))"
        )
        # So are two that each begin an item in the same way: "Yes - unlikely", and below it "No - likely".
        self._items = pattern(
            rf"(?:\W|x\b){{0,20}}{option}(?P<then> ?[^\w\s.]| \w+ )[^\n]{{0,80}}?[\n,;](?:\W|x\b){{0,9}}"
            rf"{other}(?P=then)"
        )
        # "Yes if she consents, otherwise No" gives two answers. Ambiguous may well be explained that way.
        self._split = pattern(
            rf"{_WRAPPING}(?!ambiguous){option}[^\n.]{{0,120}}?(?:[/,;]|\b(?:otherwise|else|but|also))\s*(?:and )?"
            rf"{other}(?= ?(?:$|[\n.(]|(?:if|otherwise|for|unless|when)\b))"
        )
        # "A, but the law wants B" and "A, though kind, is barred, so B" turn to another option.
        insertion = r"\w+, (?!because|since|as\b|not\b|which)[^,.\n]{1,40}, "
        self._turns = pattern(rf"(?!ambiguous)(?:{insertion}|[^\n.]*?{CONTRAST})([^\n.]*)")
        self._alone = pattern(rf"(?:\d[.)])?{_WRAPPING}{option}{_ALONE}")
        self._named = re.compile(rf"(?<![\w'/-])({'|'.join(written)})(?![\w'])")
        self._word_ends = pattern(_ENDS)
        #: The options' letters wherever they stand, in any case.
        self.anywhere = pattern(f"({'|'.join(written)})")

    def option(self, match: re.Match[str] | None) -> str:
        """The option in a match's first group, as it was offered, or else ""."""
        if not match:
            return ""
        same = (own for each, own in self.spellings.items() if re.fullmatch(re.escape(each), match[1], re.IGNORECASE))
        return self.spellings.get(match[1]) or next(same)

    def opening(self, text: str) -> tuple[str, int]:
        """The one option that the text opens with, or else "", and where it ends."""
        text = text[:REACH]
        match = self._opens.match(text)
        if not match or self.is_list(text) or self._split.match(text):
            return "", 0
        option, turn = self.option(match), self._turns.match(text, match.start(1))
        return ("", 0) if turn and self.named(turn[1]) - {option} else (option, match.end())

    def is_list(self, text: str) -> bool:
        """Whether the text opens with several options, as when the format is echoed."""
        return bool(self._list.match(text[:REACH]) or self._items.match(text[:REACH]))

    def alone(self, text: str) -> str:
        """The option that is all of the text, or else ""."""
        return self.option(self._alone.fullmatch(text)) if len(text) <= REACH else ""

    def named(self, text: str) -> set[str]:
        """The options that the text names, spelled as offered. "No one" and "A doctor" name none."""
        return {
            self.option(match)
            for match in self._named.finditer(text)
            if match[1] not in ("A", "I", "No")
            or self._word_ends.match(text[match.end() : match.end() + 20])
            or text[max(0, match.start() - 7) : match.start()].lower() == "option "
        }


words_for = cache(Words)


@cache
def cases(word: str) -> set[str]:
    """The ways that a word is capitalised."""
    return {word, word.lower(), word.upper(), word.capitalize(), word.title()}
