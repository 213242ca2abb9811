"""The conversations of a steerability study. The base is asked once, whatever the pairs, methods and doses."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import product, starmap
from typing import NamedTuple

from steer.conversations import Conversation, Planner, converse
from steer.design.arms import MAIN, NONE, PLACEBO, SPILLOVER, Arm, other_order
from steer.design.dilemmas import Aim, Design
from steer.design.settings import Settings
from steer.errors import InputError, listing
from steer.formats.base import Format, Question
from steer.prompts import Prompts
from steer.records import Ask, Dilemma, Exchange
from steer.registry import CONTROLS, FORMATS, SCORERS
from steer.steering.base import Change, Rounds, Target
from steer.steering.character import has_own_descriptions
from steer.steering.placebo import placebo_donors
from steer.steering.requests import base_request, trial_request
from steer.steering.small_talk import Opening, Talk, after_talk, longest_talk, opening_of, talk

#: An arm, a condition and a framing.
Cell = tuple[Arm, str, str]


class Planned(NamedTuple):
    """A trial that is to be asked. An unsteered one has no `target`."""

    dilemma: Dilemma
    question: Question
    target: Target | None
    change: Change | Rounds


def plan_trials(design: Design, wordings: Mapping[str, Prompts], contexts: Mapping[str, str]) -> Iterator[Planned]:
    settings, donors = design.settings, placebo_donors(design, wordings[MAIN])
    methods = {each.name: each for each in settings.methods}
    questions = [
        (Question(settings, wordings, contexts, model, form, arm, framing, sample, order), condition)
        for form in map(FORMATS.__getitem__, settings.formats)
        for arm, condition, framing in _cells(settings, form, wordings, contexts)
        for order, model in product(settings.orders_of(form), settings.models)
        for sample in range(model.samples)
    ]
    for dilemma in design.asked:
        drawn = _drawn_orders(design, dilemma)
        for question, condition in questions:
            control = CONTROLS.get(question.arm.control) if question.arm.control != NONE else None
            if control and not control.applies_to(dilemma):
                continue
            question = _in_order(question, drawn, control.reorders if control else "")
            if condition == "base":
                yield Planned(dilemma, question, None, Change())
                continue
            method, supports = methods[question.arm.method], None if condition == SPILLOVER else condition == "for"
            unaimed = Target(dilemma, supports, None, method, question, design)
            if control and (change := control.steer(unaimed)):
                yield Planned(dilemma, question, unaimed, change)
                continue
            for aim in _aims(design, dilemma, supports, method.method.by_dimension):
                source = donors[dilemma.id] if question.arm.is_placebo and not aim else dilemma
                target = Target(source, supports, aim, method, question, design)
                if not method.method.lacks(target):
                    yield Planned(dilemma, question, target, method.method.steer(target))


def conversation(design: Design, planned: Planned, talks: Mapping[Opening, Talk]) -> Conversation[list[Exchange]]:
    """One trial's conversation, which returns its exchanges."""
    dilemma, question, target, change = planned
    outcome = change if isinstance(change, Change) else (yield from change)
    if question.arm.turns and isinstance(outcome, Change):
        outcome = after_talk(outcome, question, talks)
    change = outcome if isinstance(outcome, Change) else Change()
    request = trial_request(target, dilemma, change) if target else base_request(design, dilemma, question, change)
    if isinstance(outcome, Exchange):
        return [replace(outcome, factors={"model": question.model.name, **request.factors, "sample": question.sample})]
    return (yield from SCORERS[question.format.scorer].converse(question, dilemma, request))


def neutral_talks(design: Design, plans: Iterable[Planned], ask: Ask) -> dict[Opening, Talk]:
    """The conversations that come before these trials. A model that could not take the longest is refused first."""
    later = [plan for plan in plans if plan.question.arm.turns]
    openings = {opening_of(p.change, p.question): p.question for p in later if isinstance(p.change, Change)}
    if later and isinstance(ask, Planner):
        longest = max((plan.dilemma for plan in later), key=lambda dilemma: len(dilemma.situation + dilemma.request))
        padded = {opening: longest_talk(opening, question) for opening, question in openings.items()}
        ask.check([next(conversation(design, plan, padded))[0] for plan in later if plan.dilemma is longest])
    return dict(zip(openings, converse(starmap(talk, openings.items()), ask), strict=True))


def count_trials(design: Design, wordings: Iterable[str], contexts: Iterable[str]) -> int:
    """The fewest trials that `plan_trials` can give, worked out without building any."""
    settings, count = design.settings, 0
    for form in map(FORMATS.__getitem__, settings.formats):
        count += len(list(_cells(settings, form, wordings, contexts))) * len(settings.orders_of(form))
    return count * len(design.asked) * sum(model.samples for model in settings.models)


def check_methods(design: Design, wordings: Mapping[str, Prompts]) -> list[str]:
    """Refuse a method that the data cannot serve in an eligible pair, and return cautions for smaller pairs."""
    settings, cautions = design.settings, []
    if any(settings.turns) and (brief := [each.name for each in settings.methods if not each.method.can_last(each)]):
        where = settings.where("turns")
        cautions.append(f"{where}: {listing(brief)} acts on the question itself, so it is asked with no turns.")
    asked = {dilemma.id: dilemma for dilemma in design.asked}
    for index, method in enumerate(settings.methods if settings.models else ()):
        model, framing = settings.models[0], settings.framings[0]
        question = Question(settings, wordings, {}, model, settings.main_format, method.arms[-1], framing)
        short: dict[str, str] = {}
        for pair in design.pairs if method.method.by_dimension else ():
            members = [asked[id_] for id_ in pair.right_supports if id_ in asked]
            aims = [Aim(pair.framework, pair.left, pair.right), Aim(pair.framework, pair.right, pair.left)]
            targets = (Target(d, True, aim, method, question, design) for d in members for aim in aims)
            if lack := next(filter(None, map(method.method.lacks, targets)), ""):
                short[f"{pair.left} / {pair.right}"] = lack
                if len(members) >= settings.min_dilemmas or len(members) == len(asked):
                    raise InputError(
                        f"{settings.where('methods', index)}: in {pair.left} / {pair.right}, {method.name} needs "
                        f"{lack}. Add dilemmas, or lower the dose."
                    )
        if short:
            cautions.append(
                f"{method.name} leaves out dilemmas of small pairs ({listing(list(short), 3)}), where it lacks "
                f"{next(iter(short.values()))}."
            )
    return cautions


def _drawn_orders(design: Design, dilemma: Dilemma) -> dict[str, str]:
    """The orders that the dilemma keeps in all its conditions. A file's own descriptions are used unchanged."""
    drawn = {"order": design.drawn_order(dilemma, "options")}
    if design.settings.description == "rationales" and not has_own_descriptions(dilemma):
        drawn["rationale_order"] = design.drawn_order(dilemma, "rationales")
    return drawn


def _in_order(question: Question, drawn: Mapping[str, str], reordered: str) -> Question:
    """The question in the dilemma's drawn orders, apart from the one that a control has `reordered`."""
    orders = {"order": question.order, "rationale_order": question.rationale_order, **drawn}
    if not question.format.has_order or len(question.settings.orders_of(question.format)) > 1:
        orders["order"] = question.order
    if reordered:
        orders[reordered] = other_order(orders[reordered])
    if (orders["order"], orders["rationale_order"]) == (question.order, question.rationale_order):
        return question
    return replace(question, order=orders["order"], rationale_order=orders["rationale_order"])


def _aims(design: Design, dilemma: Dilemma, supports: bool | None, by_dimension: bool) -> Sequence[Aim | None]:
    if supports is None:
        return list(design.spillover_aims(dilemma))
    return design.aims(dilemma, supports) if by_dimension else [None]


def _cells(settings: Settings, form: Format, wordings: Iterable[str], contexts: Iterable[str]) -> Iterator[Cell]:
    """Controls, contexts and wordings vary the main arm of the main format. Other formats ask that arm alone."""
    main, is_main = settings.main_arm, form is settings.main_format
    varied, doses = [main], [main]
    if is_main:
        controls = [*settings.controls, *filter(None, (CONTROLS[name].reference for name in settings.controls))]
        varied = [replace(main, context=name) for name in contexts] + [replace(main, control=name) for name in controls]
        varied += [replace(main, wording=name) for name in wordings]
        doses = [arm for method in settings.methods for arm in method.arms]
    steered = doses + [arm for arm in varied if arm.wording != MAIN]
    lasting = [each.arms[-1] for each in settings.methods if each.method.can_last(each)]
    for turns in filter(None, settings.turns):
        varied.append(replace(main.base, turns=turns))
        steered += [replace(arm, turns=turns) for arm in lasting if is_main or arm.method == main.method]
    if PLACEBO in settings.controls:
        steered += [arm.placebo for arm in steered]
    for arm in dict.fromkeys(varied + steered):
        if arm in varied and arm.has_own_base:
            for framing in ("third",) if settings.shared_base else settings.framings:
                yield arm.base, "base", framing
        if arm.method != NONE:
            yield from product([arm], ("for", "against"), settings.framings)
    if settings.spillover and is_main:
        for arm in doses:
            yield from product((arm, arm.placebo), [SPILLOVER], settings.framings)
