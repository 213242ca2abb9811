"""`report.html`: one file that holds its own figures, styles, script and data, and may load nothing else."""

import base64
import gzip
import hashlib
import json
from collections.abc import Mapping
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode

import jinja2
import pandas as pd
from markupsafe import Markup

from steer.report.cautions import HEADINGS, merge_cautions
from steer.report.content import Analysis, Link, Presentation, View
from steer.report.explorer import listing_data, menus
from steer.report.headers import header, note
from steer.report.pictures import Picture
from steer.report.terms import Glossary
from steer.report.text import cells, numeric, readable

_ASSETS = files("steer.report") / "assets"
#: A listing of more characters than this is compressed.
LONGEST_PLAIN = 3_000_000


def render(
    manifest: Mapping[str, Any],
    trials: pd.DataFrame | None,
    analysis: Analysis,
    presentation: Presentation,
    pictures: Mapping[str, Picture],
) -> str:
    """The page of a study, a comparison or an audit. It lists `trials`. `pictures` holds every plot, by name."""
    template, style, script = ((_ASSETS / f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js"))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True, finalize=_finalize)
    environment.filters |= {
        "header": header,
        "note": note,
        "base64": _base64,
        "rows": _rows,
        "numeric": numeric,
    }
    listing, revisions = None, {}
    if trials is not None and presentation.explorer:
        listing = listing_data(trials, presentation.explorer, presentation.sections)
        if "revision" in trials:
            revisions = trials.groupby("model", sort=False)["revision"].unique().to_dict()
    # With every < escaped, no text can close the script element or open a comment in it.
    data = json.dumps(listing, ensure_ascii=False, separators=(",", ":")).replace("<", r"\u003c")
    is_packed = len(data) > LONGEST_PLAIN
    if is_packed:
        data = _base64(gzip.compress(data.encode(), compresslevel=4, mtime=0))
    cautions, answers = merge_cautions(analysis.cautions), dict[str, dict[str, str]]()
    for model, question, text in analysis.summary:
        answers.setdefault(model, {})[question] = text
    questions = list(dict.fromkeys(answer.question for answer in analysis.summary))
    choices = menus(listing) if listing else {}
    defaults = presentation.explorer.defaults if presentation.explorer else {}
    return environment.from_string(template).render(
        manifest=manifest,
        settings=json.dumps(manifest.get("settings", {}), indent=2, ensure_ascii=False),
        analysis=analysis,
        presentation=presentation,
        questions=sorted(questions, key=lambda question: question != presentation.leading),
        answers=answers,
        cautions={title: [each.case for each in cautions if each.level == level] for level, title in HEADINGS.items()},
        revisions=revisions,
        address=lambda link: _address(link, defaults, choices),
        glossary=Glossary(presentation.terms),
        is_packed=is_packed,
        pictures=pictures,
        listing=listing,
        data=Markup(data),
        style=Markup(style),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def _address(link: Link | dict[str, Any], defaults: Mapping[str, str], choices: Mapping[str, set[str]]) -> str:
    """Where a link leads. It leads nowhere if the page lists no such trials."""
    chosen = {name: readable(level) for name, level in {**defaults, **link}.items() if level != ""}
    if not all(level in choices.get(name, ()) for name, level in chosen.items()):
        return ""
    narrowing = {name: level for name, level in chosen.items() if name == "section" or len(choices[name]) > 1}
    return f"#replies?{urlencode(narrowing)}"


def _finalize(value: Any) -> Any:
    return readable(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def _base64(data: bytes) -> Markup:
    return Markup(base64.b64encode(data).decode())


def _rows(view: View) -> list[list[tuple[str, float | None]]]:
    """Each cell's text, and the number to sort it by, if it has one."""
    numbers = [
        [None if not is_number or pd.isna(value) else value for value in view.table[name].tolist()]
        for name, is_number in zip(view.columns, numeric(view), strict=True)
    ]
    return [list(zip(*row, strict=True)) for row in zip(cells(view), zip(*numbers, strict=True), strict=True)]
