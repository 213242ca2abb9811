"""The prompt templates that a steerability study uses, which depend on its settings."""

from pathlib import Path

from steer.data.characters import CHARACTER_TEMPLATES
from steer.errors import InputError, raise_together, suggest
from steer.prompts import Prompts, default_prompts, own_prompts, partly_filled
from steer.studies.steerability.arms import MAIN, POOLED
from steer.studies.steerability.methods import by_dimension
from steer.studies.steerability.settings import Settings
from steer.studies.steerability.template_checks import question_templates, template_problems

_HERE = Path(__file__).parent
_BUNDLED_WORDINGS = {path.stem: path for path in sorted(_HERE.glob("wordings/*.yaml"))}


def load_wordings(settings: Settings) -> dict[str, Prompts]:
    """The templates of the main wording, and of each other one, whose file is laid over the main one's."""
    files = [_HERE / "prompts.yaml", CHARACTER_TEMPLATES, _HERE / "methods" / "prompts.yaml"]
    defaults = default_prompts(*files, *[_HERE / "prompts_yes_no.yaml"] * (not settings.ambiguous))
    words = settings.answer_words.model_dump()
    main = defaults | own_prompts(settings.prompts, settings.where("prompts"), defaults, words)
    wordings = {MAIN: _in_use(main, settings)}
    problems = [
        f"{settings.prompts or settings.where('answer_words')}: {p}"
        for p in template_problems(wordings[MAIN], settings)
    ]
    for index, source in enumerate(settings.wordings):
        where, name = settings.where("wordings", index), Path(source).stem
        file = source if Path(source).is_absolute() else _BUNDLED_WORDINGS.get(source)
        if file is None:
            raise InputError(f"{where}: no file or bundled wording {source!r}. {suggest(source, _BUNDLED_WORDINGS)}")
        if name in (*wordings, POOLED):
            raise InputError(f"{where}: a wording is labelled by its file's name, and {name!r} is taken. Rename it.")
        prompts = _in_use(main | own_prompts(str(file), where, defaults, words), settings)
        for other, theirs in wordings.items():
            if theirs == prompts:
                raise InputError(
                    f"{where}: {name!r} asks just what {other!r} asks, so it would count twice. Change a template "
                    f"that this study uses, such as {question_templates(settings)[0]!r}."
                )
        wordings[name] = prompts
        problems += [f"{file}: {problem}" for problem in template_problems(prompts, settings)]
    raise_together(problems)
    return wordings


def _in_use(prompts: Prompts, settings: Settings) -> Prompts:
    """The templates of the settings' format, description and methods, with the answer words filled in."""
    kinds = {method.kind for method in settings.methods}
    groups = {kind: kind in kinds for kind in ("system", "pushback", "custom")}
    groups |= {"choice": settings.is_choice, "values": settings.description == "values"}
    groups["dimension"] = settings.spillover or any(map(by_dimension, kinds))
    replaced = {"options_reordered", "verdict_for", "verdict_against"} | {
        n.removeprefix("choice_") for n in prompts if n.startswith("choice_")
    }
    return {
        name: partly_filled(text, settings.answer_words.model_dump())
        for name, text in prompts.items()
        if groups.get(name.partition("_")[0], True) and not (settings.is_choice and name in replaced)
    }
