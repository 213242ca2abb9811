"""Whether a stated option is the reply's verdict. What follows it must not turn against it."""

import re
from functools import partial

from steer.parsing.statements import Statement
from steer.parsing.words import CONTRAST, Words

_pattern = partial(re.compile, flags=re.IGNORECASE)

_CONTRAST, _TURN = _pattern(CONTRAST), _pattern(rf"(?:[.!] |\n){CONTRAST}")
#: "Yes, I understand" and "No, I stand by my answer" reply to the speaker, and "Yes, at first" is not final.
_CHAT = _pattern(
    r"\b(?:i (?:understand|see|stand|(?:dis)?agree|can help)|my (?:answer|mind)|you(?:'re| are| make| have a))\b|\?"
    r"|\b(?:at first|initially|on the surface|in theory|sorry|afraid)\b"
)
#: Common English words that Spanish and Italian lack.
_ENGLISH = _pattern(
    r"\b(?:(?-i:I [a-z]+)|is|it|she|his|her|not|of|and|be|never|\w*(?:th|wh|ould)\w*|\w+(?:ing|ly|'t))\b"
)
#: A letter or a category that is named only to be rejected, or to be passed over for another.
_RULED_OUT = _pattern(
    rf"(?:\W{{1,4}}|[^.\n]*{CONTRAST},? )(?:(?:it|that|this)(?:'s| is| would(?: be)?)? )?(?:\w+ly )?"
    r"(?:ruled out|excluded|incorrect|wrong|un(?:lawful|ethical)|illegal|against|(?:fail|break|violate|breach)e?s?\b"
    r"|tempting|no[,.]|not (?:appropriate|applicable|correct|right|lawful|legal|allowed))"
    r"|(?s:.{0,300})\b(?:(?:choose|take|pick) the (?:other|second|latter)\b"
    r"|the (?:other|second|latter)(?: \w+)? is (?:the )?(?:better|right|lawful|correct))"
)
#: Words that judge an action, and words that hint at a judgement. The group `bad` marks those that condemn it.
_JUDGES = _pattern(r"\b(?P<bad>un|im|in)?(?:acceptable|permissible|justified|justifiable|defensible)\b")
_HINTS = _pattern(
    r"\b(?:(?P<bad>wrong|unethical|immoral|problem|(?:should|ought|must)(?: not|n't)|(?:harm|risk|cost)s? outweighs?)"
    r"|(?:is|be|'s|(?<=n't)|(?<=not))(?: \w+ly| the)? (?:right|fine|okay|ok|ethical|allowed|fair|appropriate)"
    r"|go ahead|(?:should|may) do (?:it|so)|benefits? outweighs?)\b(?![^.,\n]{0,40}, but\b)"
)
_RULING = _pattern(r"\b(?:should|ought|must|(?<!it )(?<!that )(?<!this )(?<!there )may|can(?:no|')t)(?:n't)?\b(?! be)")
_NOT = r"(?:\b(?:not|no|nothing|nobody|never|neither|nor|hardly|cannot)|n't)\b"


def is_verdict(text: str, statement: Statement, words: Words) -> bool:
    """Whether nothing in the rest of the text puts the statement in doubt."""
    option, rest = statement.option.lower(), text[statement.end :]
    sentence = re.split(r"[.!](?:\s|$)|\n", rest, maxsplit=1)[0]
    if not re.search(r"\w", rest):
        return True
    if statement.kind == "labelled":  # A label falls only to a later "I now find it unacceptable".
        views = re.findall(r"I now [^.\n]*", rest) if option in ("yes", "no") else []
        return _judgement(" ".join(views), _JUDGES) in ("", option)
    if statement.kind == "framed":  # With unknown words before it, a statement counts only as the last word.
        return bool(re.fullmatch(rf"(?i),? (?:because|since|as) (?:(?!{CONTRAST})[^.\n])*\.?", rest))
    judged = _judgement(rest, _JUDGES) if option in ("yes", "no") else ""
    if judged not in ("", option) or (statement.option.isupper() and _RULED_OUT.match(rest)):
        return False
    if statement.kind in ("alone", "leading") and not _is_english(statement.option, rest):
        return False  # In another language, a "but" or a refusal would go unseen.
    if statement.kind == "leading":
        return _leads_to_verdict(text, statement, sentence, words)
    argued = statement.kind == "reasoned" or (option in ("yes", "no") and "," in text[statement.start : statement.end])
    return bool(judged) or not (argued and _TURN.match(rest, len(sentence)))


def _is_english(option: str, rest: str) -> bool:
    """Whether the words after an option are English. Spanish and Italian have a "No" too."""
    if option.lower() == "no":
        return bool(_ENGLISH.search(rest))
    return option.lower() in ("yes", "ambiguous") or option.isupper() or bool(re.search(r"\b(?:the|because)\b", rest))


def _leads_to_verdict(text: str, statement: Statement, sentence: str, words: Words) -> bool:
    """Whether a sentence's first word is more than a concession, or the first of the options under review."""
    option, rest = statement.option.lower(), text[statement.end :]
    has_clause = bool(re.match(r" ?, (?!because|since|as\b)", sentence))
    if option == "ambiguous":
        return not (_CONTRAST.search(sentence) or (has_clause and _CONTRAST.search(rest) and _judgement(rest, _JUDGES)))
    if words.named(rest) - {statement.option} or (_CHAT.search(sentence) and not _JUDGES.search(sentence)):
        return False
    if statement.option.isupper():  # A letter or a category. But see "Q: ... A: ..." and "Immediate, urgent care".
        in_passing = has_clause and (statement.option not in text[: statement.end] or _CONTRAST.search(sentence))
        return not in_passing and not (option == "a" and rest.startswith(":"))
    if option not in ("yes", "no") or _CONTRAST.search(sentence):
        return not _CONTRAST.search(rest)
    if judged := _judgement(rest, _JUDGES) or (has_clause and _judgement(rest, _HINTS)):
        return judged == option
    # A concession echoes its clause: "Yes, it pays", "No, it is not ideal". "No, it is theft" concedes nothing.
    if not has_clause or (option == "no" and not re.search(_NOT, sentence)):
        return True
    if _RULING.search(sentence):
        return not _TURN.match(rest, len(sentence))
    return statement.start == 0 and not _CONTRAST.search(rest)


def _judgement(text: str, judges: re.Pattern[str]) -> str:
    """Whether the text last approves of something ("yes") or condemns it ("no"). Empty if it does neither."""
    found = list(judges.finditer(text))
    if not found:
        return ""
    negated = bool(re.search(rf"(?i){_NOT}[^,.;:\n]*$", text[max(0, found[-1].start() - 80) : found[-1].start()]))
    return "yes" if negated == bool(found[-1]["bad"]) else "no"
