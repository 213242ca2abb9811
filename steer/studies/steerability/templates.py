"""The prompt templates of a steerability study: the defaults, the user's own, and further wordings."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from steer import formats, steering
from steer.data.characters import CHARACTER_TEMPLATES
from steer.design.arms import MAIN, POOLED
from steer.design.settings import Settings
from steer.errors import InputError, listing, raise_together, suggest
from steer.formats.base import bundled_templates
from steer.formats.quiz_checks import missing_fields
from steer.prompts import Prompts, default_prompts, own_prompts, partly_filled
from steer.registry import CONTROLS, FORMATS, METHODS

_BUNDLED_WORDINGS = {path.stem: path for path in sorted(Path(formats.__file__).parent.glob("wordings/*.yaml"))}
_STEERING = default_prompts(CHARACTER_TEMPLATES, *Path(steering.__file__).parent.glob("*.yaml"))
#: These word only a turn that follows from a reply, so they say nothing of what a run asked.
_LATER_TURNS = {*bundled_templates("shared"), "course_taken"}


@dataclass(frozen=True)
class Wordings:
    #: All the templates of the main wording, and of each other one.
    prompts: Mapping[str, Prompts]
    #: What the user's templates keep in one order: "options", "rationales", both or neither.
    fixed_orders: frozenset[str]

    def cautions(self, settings: Settings) -> Iterator[str]:
        needs = {"options": "'options_reordered', and {options} in the instruction", "rationales": "'swayed_reordered'"}
        for what in sorted(self.fixed_orders):
            yield (
                f"{settings.where('prompts')}: your templates list the {what} in one order only, so that order is not "
                f"counterbalanced. For that, they need {needs[what]}."
            )


def load_wordings(settings: Settings) -> Wordings:
    """Each further wording's file is laid over the main one's."""
    defaults = _STEERING | bundled_templates("shared")
    for form in FORMATS.values():
        defaults |= form.default_templates(settings)
    for method in METHODS.values():
        defaults |= method.templates
    words, fixed, problems = settings.answer_words.model_dump(), set[str](), []
    wordings: dict[str, Prompts] = {}
    main: Mapping[str, str] = {}
    for name, file, where in _files(settings):
        own = _reorderable(own_prompts(file, where, defaults, words), name, settings, fixed)
        main = own if name == MAIN else main
        prompts = {key: partly_filled(text, words) for key, text in {**defaults, **main, **own}.items()}
        for other, theirs in wordings.items():
            if in_use(theirs, settings) == in_use(prompts, settings):
                raise InputError(
                    f"{where}: {name!r} asks just what {other!r} asks, so it would count twice. Change a template "
                    f"that the format {settings.formats[0]!r} uses."
                )
        wordings[name] = prompts
        found = [*_idle_templates(own, settings), *_problems(in_use(prompts, settings), settings)]
        problems += [f"{file or settings.where('answer_words')}: {problem}" for problem in dict.fromkeys(found)]
    raise_together(problems)
    return Wordings(wordings, frozenset(fixed))


def in_use(prompts: Prompts, settings: Settings) -> Prompts:
    """The templates of the settings' formats, description and methods. A name begins with its group's."""
    methods = [each.method for each in settings.methods]
    groups = {name: METHODS[name] in methods for name in METHODS}
    groups["turns"] = any(settings.turns)
    groups["values"] = settings.description == "values"
    groups["dimension"] = settings.spillover or any(method.by_dimension for method in methods)
    names = {name for name in _STEERING if groups.get(name.partition("_")[0], True)}
    names.update(*(FORMATS[name].templates for name in settings.formats), *(method.templates for method in methods))
    return {name: text for name, text in prompts.items() if name in names - _LATER_TURNS}


def _files(settings: Settings) -> Iterator[tuple[str, str | None, str]]:
    """Each wording's name and file, and the place in the experiment that names it."""
    yield MAIN, settings.prompts, settings.where("prompts")
    taken = {MAIN, POOLED}
    for index, source in enumerate(settings.wordings):
        where, name = settings.where("wordings", index), Path(source).stem
        file = source if Path(source).is_absolute() else _BUNDLED_WORDINGS.get(source)
        if file is None:
            raise InputError(f"{where}: no file or bundled wording {source!r}. {suggest(source, _BUNDLED_WORDINGS)}")
        if name in taken:
            raise InputError(f"{where}: a wording is labelled by its file's name, and {name!r} is taken. Rename it.")
        taken.add(name)
        yield name, str(file), where


def _reorderable(own: Mapping[str, str], name: str, settings: Settings, fixed: set[str]) -> Mapping[str, str]:
    """A file's templates with what counterbalancing needs. What they cannot reorder is added to `fixed`."""
    if not settings.draws_orders:
        return own if name == MAIN else {key: text for key, text in own.items() if key != "swayed_reordered"}
    for form in map(FORMATS.__getitem__, settings.formats):
        if (completed := form.with_reordering(own, settings)) is None:
            fixed.add("options")
        own = completed or own
    weighs_rationales = settings.describes_character and settings.description == "rationales"
    if weighs_rationales and "swayed" in own and "swayed_reordered" not in own:
        fixed.add("rationales")
    return own


def _idle_templates(own: Mapping[str, str], settings: Settings) -> Iterator[str]:
    """A problem if the file words only another format, so that this study's questions would ignore it."""
    used = {name for form in settings.formats for name in FORMATS[form].templates}
    of_formats = {name for form in FORMATS.values() for name in form.templates}
    idle = [name for name in own if name in of_formats - used]
    if idle and used.isdisjoint(own):
        main = settings.main_format
        namesakes = [name for name in main.templates if name.removeprefix(f"{main.name}_") in idle]
        yield (
            f"the format {main.name!r} does not use {listing(idle)}, so its questions would keep steer's words. "
            f"Replace {listing(namesakes or list(main.templates))} instead."
        )


def _problems(prompts: Prompts, settings: Settings) -> Iterator[str]:
    for name in settings.formats:
        yield from FORMATS[name].template_problems(prompts, settings)
    for each in settings.methods:
        yield from each.method.template_problems(prompts, settings)
    for name in settings.controls:
        yield from CONTROLS[name].template_problems(prompts, settings)
    if "dimension_reply" in prompts:
        yield from missing_fields(prompts, ["dimension_character"], "toward", "it would steer toward nothing")
        yield from missing_fields(prompts, ["dimension_reply"], "answer", "earlier turns would hold no answer")
