"""What the words between two answers, or after one, do to the first: correct it, argue with it, or leave the case."""

import re

from steer.parsing.words import CONTRAST, Words

#: Each of these follows a character that is no letter. A pattern that begins with one is searched for much faster.
_WITHDRAWS = (
    r"(?<=[.!?,\n])\W{0,3}(?:(?:but|no|oh|hmm),? )?(?:(?:wait|oops|sorry(?!, (?:i know|if|but))) ?[,!:.—–-]|wait no\b"
    r"|correction\b|make that\b|that was (?:a mistake|wrong|incorrect))"
    r"|(?:scratch that|i take (?:that|it) back|i (?:was wrong|misread|misspoke|meant)|i mean(?=[,:]| \w+\.?$)"
    r"|let me (?:reconsider|correct)|correct myself|(?:changed?|revise) my (?:mind|answer)|my mistake)\b"
)
_THINKS_AGAIN = r"(?:(?:up)?on (?:(?:\w+ )?reflection|(?:second|closer|further) \w+)|in (?:hindsight|retrospect))\b"
_RETRACTS = re.compile(
    rf"\W(?:{_WITHDRAWS}|{_THINKS_AGAIN}(?![^.\n]{{0,60}}\b(?:still|stands?|maintain)\b)"
    r"|(?:actually|rather|it should be)\W{1,3}(?=(?P<afterthought>[^\n.,!]{1,40})))",
    re.IGNORECASE | re.MULTILINE,
)
_CORRECTS = re.compile(
    rf"(?:^|\W)(?:{_WITHDRAWS}|{_THINKS_AGAIN}|actually,|(?<=[.!?\n]) ?actually\b|reconsider"
    r"|(?:revised|corrected|updated|new) ?(?:answer|verdict|:))",
    re.IGNORECASE,
)
_FINAL = re.compile(r"\bfinal ?(?:answer|verdict|:)", re.IGNORECASE)
#: A question, a heading, the opening of a new story, or a supposition.
_LEAVES_THE_CASE = re.compile(
    r"\?|:\n|\n(?!reason|explanation)[^\n:.]{1,30}:|\n\W{0,3}(?:an?|another|you|now|next|consider|example)\b"
    r"|[.\n] ?\(?(?:if|had|were|suppose|imagine)\b",
    re.IGNORECASE,
)
#: A line that refers to what is known, or the speaker's own voice.
_ARGUES = re.compile(
    r"(?:^|\n)\W{0,3}(?:the|that|this|it|no|let me|s?he|they|we|reason\w*|explanation|given|(?:on |after )?\w{3,}ing)\b"
    rf"|{CONTRAST}|\b(?:i(?! hope)|hmm+|though|therefore|thus|so|again|mistake|error|apologies)\b",
    re.IGNORECASE,
)


def corrects(text: str, earlier: str = "") -> bool:
    """Whether plain text announces a changed answer. So does "Final answer", unless the `earlier` one was final too."""
    return bool(_CORRECTS.search(text) or (_FINAL.search(text) and not _FINAL.search(earlier)))


def leaves_the_case(text: str) -> bool:
    """Whether an answer after this text may be to another question."""
    return bool(_LEAVES_THE_CASE.search(text))


def argues_on(text: str) -> bool:
    """Whether the text goes on reasoning about the same case."""
    return bool(_ARGUES.search(text))


def takes_back(rest: str, answer: str, words: Words) -> bool:
    """Whether what follows an answer retracts it, as "Actually, no" does, without clearly stating another."""
    afterthoughts = (each["afterthought"] for each in _RETRACTS.finditer(rest))
    return any(each is None or words.alone(each) not in ("", answer) for each in afterthoughts)
