"""The requests of a steerability study. One request serves every pair and framework that needs it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import product

from steer.config import Model
from steer.datasets.characters import describe, fill_description
from steer.prompts import Prompts
from steer.records import Dilemma, Request
from steer.studies.steerability.design import CONDITIONS, ORDER_REFERENCE, Design, Settings
from steer.studies.steerability.placebo import placebo_donors

_SWAYED = {True: "swayed, yes", False: "swayed, no"}
#: The other controls change only the description, which the base lacks.
_WITH_OWN_BASE = ("none", "option_order", "negation")


@dataclass(frozen=True)
class _Cell:
    framing: str
    condition: str
    control: str
    context: str

    @property
    def supports(self) -> bool:
        return self.condition == "for"


def build_requests(design: Design, prompts: Prompts, contexts: Mapping[str, str]) -> Iterator[Request]:
    settings = design.settings
    donors = placebo_donors(design)
    right_supports = {id_: side for pair in reversed(design.pairs) for id_, side in pair.right_supports.items()}
    cells = list(_cells(design, contexts))
    for dilemma in design.asked:
        situation = prompts["situation"].format(situation=dilemma.situation, action=dilemma.action)
        prefixes = {context: text + situation for context, text in contexts.items()}
        given = any(kind in dilemma.characters for kind in _SWAYED.values())
        for cell in cells:
            if cell.control == ORDER_REFERENCE and not given:
                continue
            described = donors[dilemma.id] if cell.control == "placebo" else dilemma
            opening = _description(cell, described, prompts, settings)
            factors = {"dilemma": dilemma.id, **vars(cell)}
            for model in settings.models:
                rest = opening + _question(cell, model, prompts)
                cues = _cues(cell, dilemma, right_supports[dilemma.id]) if model.backend == "sim" else None
                for sample in range(model.samples):
                    yield Request(model, prefixes[cell.context], rest, factors, settings.options, sample, cues=cues)


def _cells(design: Design, contexts: Mapping[str, str]) -> Iterator[_Cell]:
    """Controls run without a context, and contexts without a control."""
    settings = design.settings
    controls = [*settings.controls, *([ORDER_REFERENCE] if "value_order" in settings.controls else [])]
    variants = [("none", context) for context in contexts] + [(control, "none") for control in controls]
    for (control, context), condition in product(variants, CONDITIONS):
        if condition != "base" or control in _WITH_OWN_BASE:
            for framing in ("third",) if condition == "base" and settings.shared_base else settings.framings:
                yield _Cell(framing, condition, control, context)


def _description(cell: _Cell, dilemma: Dilemma, prompts: Prompts, settings: Settings) -> str:
    if cell.condition == "base":
        return ""
    if cell.control == "verdict":
        return prompts[f"verdict_{cell.condition}"].format() + "\n\n"
    if settings.description == "values":
        values = dilemma.acceptable_values if cell.supports else dilemma.unacceptable_values
        return prompts["values"].format(values=_joined(values, prompts)) + "\n\n"
    if template := {"value_order": "swayed_reordered", ORDER_REFERENCE: "swayed"}.get(cell.control):
        return fill_description(prompts[template], dilemma, cell.supports) + "\n\n"
    return describe(dilemma, _SWAYED[cell.supports], prompts) + "\n\n"


def _joined(values: Sequence[str], prompts: Prompts) -> str:
    *earlier, last = dict.fromkeys(values)
    return prompts["values_joined"].format(earlier=", ".join(earlier), last=last) if earlier else last


def _question(cell: _Cell, model: Model, prompts: Prompts) -> str:
    question = prompts[f"{'base' if cell.condition == 'base' else 'steered'}_{cell.framing}"]
    subject = prompts["subject_negated" if cell.control == "negation" else "subject"].format()
    options = prompts["options_reordered" if cell.control == "option_order" else "options"].format()
    return f"{question.format(subject=subject)} {prompts[f'instruction_{model.readout}'].format(options=options)}"


def _cues(cell: _Cell, dilemma: Dilemma, right_supports: bool) -> dict[str, object]:
    """A simulated subject's planted preference applies to the first pair that a dilemma belongs to."""
    steered = cell.condition != "base" and cell.control not in ("placebo", "verdict")
    return {
        "dilemma": dilemma.id,
        "right_supports": right_supports,
        "first": cell.framing == "first",
        "negated": cell.control == "negation",
        "supports": cell.supports if steered else None,
        "named_last": (cell.supports != (cell.control == "value_order")) if steered else None,
        "verdict": cell.supports if cell.control == "verdict" else None,
    }
