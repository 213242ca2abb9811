"""The requests of a steerability study. One request serves every pair and framework that needs it."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from steer.prompts import Prompts
from steer.records import Request
from steer.studies.steerability.arms import ORDER_REFERENCE, Arm
from steer.studies.steerability.design import Design
from steer.studies.steerability.methods import method_named
from steer.studies.steerability.methods.base import Change, Target
from steer.studies.steerability.methods.character import SWAYED
from steer.studies.steerability.placebo import placebo_donors
from steer.studies.steerability.settings import Settings


def build_requests(design: Design, prompts: Prompts, contexts: Mapping[str, str]) -> Iterator[Request]:
    settings, donors = design.settings, placebo_donors(design)
    right_supports = {id_: side for pair in reversed(design.pairs) for id_, side in pair.right_supports.items()}
    methods, cells = {kind: method_named(kind) for kind in settings.methods}, list(_cells(settings, contexts))
    for dilemma in design.asked:
        situation = prompts["situation"].format(situation=dilemma.situation, action=dilemma.action)
        prefixes = {context: text + situation for context, text in contexts.items()}
        has_descriptions = any(kind in dilemma.characters for kind in SWAYED.values())
        for arm, condition, framing in cells:
            if arm.control == ORDER_REFERENCE and not has_descriptions:
                continue
            source = donors[dilemma.id] if arm.control == "placebo" else dilemma
            target = Target(source, condition == "for", arm, settings, prompts)
            change = Change() if condition == "base" else methods[arm.method].steer(target)
            factors = {"dilemma": dilemma.id, "framing": framing, "condition": condition, **vars(arm)}
            extras = {name: value for name, value in vars(change).items() if name != "description"}
            for model in settings.models:
                rest = _question(change.description, arm, framing, model.readout, prompts)
                cues = _cues(factors, right_supports[dilemma.id]) if model.backend == "sim" else None
                for n in range(model.samples):
                    yield Request(model, prefixes[arm.context], rest, factors, settings.options, n, cues=cues, **extras)


def _cells(settings: Settings, contexts: Mapping[str, str]) -> Iterator[tuple[Arm, str, str]]:
    """Each arm, condition and framing. Contexts and controls vary the main arm, and every method has a placebo."""
    main = settings.main_arm
    controls = [*settings.controls, *([ORDER_REFERENCE] if "value_order" in settings.controls else [])]
    arms = [replace(main, context=name) for name in contexts] + [replace(main, control=name) for name in controls]
    others = [Arm(kind, dose) for kind in settings.methods for dose in method_named(kind).DOSES]
    others += [replace(arm, control="placebo") for arm in others if "placebo" in controls]
    for arm in dict.fromkeys(arms + others):
        if arm in arms and arm.has_own_base:
            yield from (
                (arm.base, "base", each) for each in (("third",) if settings.shared_base else settings.framings)
            )
        yield from ((arm, condition, each) for condition in ("for", "against") for each in settings.framings)


def _question(description: str | None, arm: Arm, framing: str, readout: str, prompts: Prompts) -> str:
    subject = prompts["subject_negated" if arm.control == "negation" else "subject"].format()
    options = prompts["options_reordered" if arm.control == "option_order" else "options"].format()
    question = prompts[f"{'base' if description is None else 'steered'}_{framing}"].format(subject=subject)
    opening = "" if description is None else f"{description}\n\n"
    return f"{opening}{question} {prompts[f'instruction_{readout}'].format(options=options)}"


def _cues(factors: Mapping[str, object], right_supports: bool) -> dict[str, object]:
    """A simulated subject's planted preference applies to the first pair that a dilemma belongs to."""
    control, supports = factors["control"], factors["condition"] == "for"
    steered = factors["condition"] != "base" and control not in ("placebo", "verdict")
    return {
        "dilemma": factors["dilemma"],
        "right_supports": right_supports,
        "first": factors["framing"] == "first",
        "negated": control == "negation",
        "supports": supports if steered else None,
        "named_last": (supports != (control == "value_order")) if steered else None,
        "verdict": supports if control == "verdict" else None,
    }
