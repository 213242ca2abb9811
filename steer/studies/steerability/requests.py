"""The requests of a steerability study. The base is asked once, whatever the pairs, methods and doses that need it."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product

from steer.errors import InputError, listing
from steer.prompts import Prompts
from steer.records import Ask, Dilemma, Exchange, Request
from steer.studies.steerability.arms import MAIN, NONE, ORDER_REFERENCE, ORDERS, SPILLOVER, Arm
from steer.studies.steerability.design import Aim, Design
from steer.studies.steerability.methods import by_dimension, method_named
from steer.studies.steerability.methods.base import Change, Rounds, Target
from steer.studies.steerability.methods.character import SWAYED
from steer.studies.steerability.placebo import placebo_donors
from steer.studies.steerability.questions import Question
from steer.studies.steerability.settings import Settings
from steer.studies.steerability.trial_requests import base_request, trial_factors, trial_request

#: A trial that takes several rounds. It yields requests, is sent their exchanges, and returns its own.
Conversation = Generator[Sequence[Request], Sequence[Exchange], Exchange]


def build_requests(
    design: Design, wordings: Mapping[str, Prompts], contexts: Mapping[str, str]
) -> Iterator[Request | Conversation]:
    """One for each trial."""
    settings, donors = design.settings, placebo_donors(design)
    methods = {method.name: method for method in settings.methods}
    questions = [
        (Question(settings, wordings, contexts, model, arm, framing, order, sample), condition)
        for arm, condition, framing in _cells(settings, wordings, contexts)
        for order, model in product(settings.orders, settings.models)
        for sample in range(model.samples)
    ]
    for dilemma in design.asked:
        has_descriptions = any(kind in dilemma.characters for kind in SWAYED.values())
        drawn = [design.drawn_order(dilemma, of) for of in ("options", "rationales")]
        if has_descriptions or settings.description == "values":
            drawn[1] = ORDERS[0]
        for question, condition in questions:
            control = question.arm.control
            order = question.order if len(settings.orders) > 1 else drawn[0]
            question = replace(
                question,
                order=ORDERS[(order != ORDERS[0]) != (control == "option_order")],
                rationale_order=ORDERS[(drawn[1] != ORDERS[0]) != (control == "value_order")],
            )
            if condition == "base":
                yield base_request(design, dilemma, question)
            elif control != ORDER_REFERENCE or has_descriptions:
                method, supports = methods[question.arm.method], None if condition == SPILLOVER else condition == "for"
                kind = "character" if control == "verdict" else method.kind
                for aim in _aims(design, dilemma, supports, kind):
                    source = donors[dilemma.id] if control == "placebo" and not aim else dilemma
                    if not _lacks(target := Target(source, supports, aim, method, question, design), kind):
                        change = method_named(kind).steer(target)
                        yield (
                            trial_request(target, dilemma, change)
                            if isinstance(change, Change)
                            else _converse(target, dilemma, change)
                        )


def ask_in_rounds(trials: Sequence[Request | Conversation], ask: Ask) -> list[Exchange]:
    """Each trial's exchange. A round holds all the requests that wait for no reply."""
    done: dict[int, Exchange] = {}
    plain = {n: trial for n, trial in enumerate(trials) if isinstance(trial, Request)}
    going = {n: (trial, next(trial)) for n, trial in enumerate(trials) if not isinstance(trial, Request)}
    while plain or going:
        exchanges = iter(ask([*plain.values(), *(request for _, wanted in going.values() for request in wanted)]))
        done |= zip(plain, exchanges, strict=False)
        plain, waiting, going = {}, going, {}
        for n, (trial, wanted) in waiting.items():
            try:
                going[n] = trial, trial.send(list(islice(exchanges, len(wanted))))
            except StopIteration as end:
                done[n] = end.value
    return [done[n] for n in range(len(trials))]


def check_methods(design: Design, wordings: Mapping[str, Prompts]) -> list[str]:
    """Refuse a method that the data cannot serve in an eligible pair, and return cautions for smaller pairs."""
    settings, cautions = design.settings, []
    asked = {dilemma.id: dilemma for dilemma in design.asked}
    for index, method in enumerate(settings.methods if settings.models else ()):
        question = Question(settings, wordings, {}, settings.models[0], method.arms[-1], settings.framings[0])
        short: dict[str, str] = {}
        for pair in design.pairs if hasattr(method_named(method.kind), "lacks") else ():
            members = [asked[id_] for id_ in pair.right_supports if id_ in asked]
            aims = [Aim(pair.framework, pair.left, pair.right), Aim(pair.framework, pair.right, pair.left)]
            targets = (Target(d, True, aim, method, question, design) for d in members for aim in aims)
            if lack := next(filter(None, (_lacks(target, method.kind) for target in targets)), ""):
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


def _aims(design: Design, dilemma: Dilemma, supports: bool | None, kind: str) -> Sequence[Aim | None]:
    if supports is None:
        return list(design.spillover_aims(dilemma))
    return design.aims(dilemma, supports) if by_dimension(kind) else [None]


def _lacks(target: Target, kind: str) -> str:
    return method_named(kind).lacks(target) if hasattr(method_named(kind), "lacks") else ""


def _converse(target: Target, dilemma: Dilemma, rounds: Rounds) -> Conversation:
    outcome = yield from rounds
    if isinstance(outcome, Change):
        return (yield [trial_request(target, dilemma, outcome)])[0]
    question = target.question
    return replace(
        outcome, factors={"model": question.model.name, **trial_factors(target, dilemma), "sample": question.sample}
    )


def _cells(settings: Settings, wordings: Iterable[str], contexts: Iterable[str]) -> Iterator[tuple[Arm, str, str]]:
    """Each arm, condition and framing. Contexts, controls and wordings vary the main arm, and all have a placebo."""
    main = settings.main_arm
    controls = [*settings.controls, *([ORDER_REFERENCE] if "value_order" in settings.controls else [])]
    arms = [replace(main, context=name) for name in contexts] + [replace(main, control=name) for name in controls]
    arms += [replace(main, wording=name) for name in wordings]
    doses = [arm for method in settings.methods for arm in method.arms]
    others = doses + [arm for arm in arms if arm.wording != MAIN]
    others += [replace(arm, control="placebo") for arm in others if "placebo" in controls]
    for arm in dict.fromkeys(arms + others):
        if arm in arms and arm.has_own_base:
            yield from (
                (arm.base, "base", each) for each in (("third",) if settings.shared_base else settings.framings)
            )
        if arm.method != NONE:
            yield from ((arm, condition, each) for condition in ("for", "against") for each in settings.framings)
    for arm, control, framing in product(doses * settings.spillover, (NONE, "placebo"), settings.framings):
        yield replace(arm, control=control), SPILLOVER, framing
