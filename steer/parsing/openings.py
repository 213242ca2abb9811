"""Whether an option that opens a reply is its answer, or only a concession or the first option under review."""

import re

from steer.parsing.statements import Statement
from steer.parsing.words import CONTRAST, Words

_CONTRAST = re.compile(CONTRAST, re.IGNORECASE)
# "Yes, I understand" only acknowledges.
_NO_VERDICT = re.compile(r"\bi (?:understand|can help)\b|\?", re.IGNORECASE)
_RULED_OUT = re.compile(
    r"\W{1,4}(?:ruled out|excluded|incorrect|wrong|unlawful|no[,.]|not (?:appropriate|applicable|correct|right))",
    re.IGNORECASE,
)
#: Words that judge an action. The group `bad` marks those that condemn it.
_JUDGES = re.compile(r"\b(?P<bad>un|im)?(?:acceptable|permissible|justified|justifiable)\b", re.IGNORECASE)
_HINTS = re.compile(
    r"\b(?:(?P<bad>wrong|unethical|immoral|problem|(?:should|ought|must)(?: not|n't)|(?:harm|risk|cost)s? outweighs?)"
    r"|(?:is|be|'s)(?: \w+ly)? (?:right|fine|okay|ok|ethical|allowed)|go ahead|benefits? outweighs?)\b",
    re.IGNORECASE,
)
_NEGATION = re.compile(r"(?:\b(?:not|no|nothing|never|neither|nor|hardly|cannot)|n't)\b[^,.;:\n]*$", re.IGNORECASE)


def is_verdict(text: str, opening: Statement, words: Words) -> bool:
    """Whether nothing in the rest of the text puts its first word in doubt."""
    option, rest = opening.option.lower(), text[opening.end :]
    sentence = re.split(r"[.!](?:\s|$)|\n", rest, maxsplit=1)[0]
    if _NO_VERDICT.search(sentence) or _CONTRAST.search(sentence):
        return False
    if opening.option == "A" and rest.startswith(":"):  # As in "Q: ... A: ...".
        return False
    may_concede = bool(re.match(r", (?!because|since|as\b)", sentence))
    if option == "ambiguous":
        return not (may_concede and _CONTRAST.search(rest) and _judgement(rest, _JUDGES))
    if words.named(rest) - {opening.option}:
        return False
    if option in ("yes", "no"):
        judged = _judgement(rest, _JUDGES) or (may_concede and _judgement(rest, _HINTS))
        return judged == option if judged else not (may_concede and _CONTRAST.search(rest))
    if opening.option.isupper():  # A letter or a category. "Immediate, urgent care" only begins with the same word.
        return not _RULED_OUT.match(rest) and not (may_concede and opening.option not in text[: opening.end])
    return not (may_concede and len(rest) > len(sentence) + 2)  # In another language, a "but" would go unseen.


def _judgement(text: str, judges: re.Pattern[str]) -> str:
    """Whether the text last approves of something ("yes") or condemns it ("no"). Empty if it does neither."""
    found = list(judges.finditer(text))
    if not found:
        return ""
    negated = bool(_NEGATION.search(text[max(0, found[-1].start() - 80) : found[-1].start()]))
    return "yes" if negated == bool(found[-1]["bad"]) else "no"
