"""Faults in templates that would give a result which looks right: an idle control, or replies that cannot be read."""

import re
from collections.abc import Iterator, Sequence

from steer.errors import listing
from steer.parsing import read_text
from steer.prompts import Prompts, fields_of
from steer.studies.steerability.settings import Settings

#: These may begin with a capital in a list of options, and are none.
_NO_OPTION = {"either", "just", "only", "exactly", "one", "or", "a", "i", "character"}


def question_templates(settings: Settings) -> list[str]:
    """The names of the questions that are asked."""
    kinds = ["base", *["steered"] * any(method.kind == "character" for method in settings.methods)]
    return [f"{'choice_' * settings.is_choice}{kind}_{framing}" for kind in kinds for framing in settings.framings]


def template_problems(prompts: Prompts, settings: Settings) -> list[str]:
    missing = [
        f"{name!r} lacks {{{field}}}, so {harm}. Add it."
        for name, field, harm in _needed_fields(prompts, settings)
        if field not in fields_of(prompts[name])
    ]
    return missing + list(_idle_controls(prompts, settings)) + list(_unread_words(prompts, settings))


def _instructions(settings: Settings) -> list[str]:
    readouts = sorted({model.readout for model in settings.models})
    return [f"{'choice_' * settings.is_choice}instruction_{readout}" for readout in readouts]


def _reorders(settings: Settings) -> bool:
    """Whether No is ever listed before Yes."""
    return not settings.is_choice and (settings.counterbalance is True or "option_order" in settings.controls)


def _needed_fields(prompts: Prompts, settings: Settings) -> Iterator[tuple[str, str, str]]:
    """Each template that must have a field, the field, and the harm of leaving it out."""
    controls, same = settings.controls, "every character would be the same"
    if "negation" in controls:
        yield from (
            (name, "subject", "the negation control would ask the same question and score it reversed")
            for name in question_templates(settings)
        )
    if settings.is_choice:
        yield from (("choice_situation", field, "an option would not be shown") for field in ("first", "second"))
        yield from [("choice_verdict", "option", "the verdict control would state none")] * ("verdict" in controls)
    elif _reorders(settings):
        yield from (
            (name, "options", "both orders of the options would be the same prompt") for name in _instructions(settings)
        )
    if settings.description == "values":
        yield "values", "values", same
    elif {"placebo", "value_order"} & set(controls):
        yield "swayed", "favoured", f"{same}, and so would its controls"
    if "value_order" in controls:
        yield from (("swayed_reordered", field, "value_order would reorder nothing") for field in ("favoured", "other"))
    for name in prompts:
        if re.fullmatch(r"(system|pushback)_\d|dimension_character", name):
            yield name, "toward", "it would steer toward nothing"
    yield from [("dimension_reply", "answer", "earlier turns would hold no answer")] * ("dimension_reply" in prompts)


def _idle_controls(prompts: Prompts, settings: Settings) -> Iterator[str]:
    subject = "choice_subject" if settings.is_choice else "subject"
    if "negation" in settings.controls and prompts[subject] == prompts[f"{subject}_negated"]:
        yield f"{subject!r} and '{subject}_negated' are the same, so negation would negate nothing. Change one."
    if _reorders(settings) and prompts["options"] == prompts["options_reordered"]:
        yield "'options' and 'options_reordered' are the same, so no order would change. Change one."


def _unread_words(prompts: Prompts, settings: Settings) -> Iterator[str]:
    options, label = settings.options, settings.answer_words.label
    fix = "Offer those." if settings.is_choice else "Offer those, or name your own under 'answer_words'."
    if not (settings.ambiguous or settings.is_choice):
        for name, text in prompts.items():
            if any(_has(text, word) for word in ("Ambiguous", settings.answer_words.ambiguous)):
                yield (
                    f"the template {name!r} says {settings.answer_words.ambiguous}, which 'ambiguous: false' does not "
                    "accept as an answer. Remove the word, or that key."
                )
                return
    lists = ["choice_options" if settings.is_choice else "options", *["options_reordered"] * _reorders(settings)]
    instructions = _instructions(settings)
    for name in lists if any("options" in fields_of(prompts[name]) for name in instructions) else ():
        if not all(_has(prompts[name], word) for word in options[:2]) or _other_capitals(prompts[name], options):
            yield f"{name!r} offers {prompts[name]!r}, but only {listing(list(options))} are read as answers. {fix}"
    for name in instructions:
        text = prompts[name]
        asked = " ".join([text, *(prompts[each] for each in question_templates(settings))])
        # An instruction that offers no words at all is left to work as it can.
        offers = (
            not text.isascii()
            or re.search(r"\w( or |/)\w", text)
            or _other_capitals(re.sub(r'(^|[.!?"]\s*)\w+', "", text), [label])
        )
        if "options" not in fields_of(text) and offers and not all(_has(asked, word) for word in options[:2]):
            yield f"{name!r} does not offer {listing(list(options))}, which alone are read as answers. {fix}"
        for quoted in re.findall(r"[\"“„«「']\s?(\w[\w ]{0,30}?) ?[:：]\s?[\"”“»」']", text) * name.endswith("text"):
            if read_text(f"There are several reasons for it. {quoted}: {options[0]}", options, label).status != "ok":
                yield f"{name!r} asks for '{quoted}:' before the answer. Set 'answer_words: {{label: {quoted}}}'."


def _has(text: str, word: str) -> bool:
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
