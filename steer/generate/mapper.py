"""From rationales to values: an entailment model's proposals, an LLM's choice among them, and the LLM's filter."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from tqdm import tqdm

from steer.config import MappingSettings, ValueSettings
from steer.data.values import lower_name
from steer.errors import missing_extra
from steer.generate.asking import load_templates, read_fields
from steer.generate.drafting import read_written
from steer.generate.shortlist import Shortlist
from steer.parsing import Status
from steer.prompts import Prompts
from steer.records import Ask, Dilemma, Exchange, Reply, Request
from steer.stats.resampling import Floats

TEMPLATES = Path(__file__).with_suffix(".yaml")
#: The rationales that are mapped between two writes of the file: with the entailment model, and with an LLM alone.
_SLOW_STEP, _FAST_STEP = 10, 500


@dataclass(frozen=True)
class Finding:
    """A rationale's values so far. Unless `status` is `ok` it has none."""

    dilemma: Dilemma
    side: str
    values: tuple[str, ...]
    status: Status = "ok"
    #: The models that made it, and what each step kept.
    method: tuple[str, ...] = ()
    evidence: tuple[str, ...] = ()

    @property
    def rationale(self) -> str:
        return getattr(self.dilemma, self.side)


class Entailer:
    """Scores values for a rationale with the two local models."""

    def __init__(self, experiment: ValueSettings, vocabulary: Sequence[str]) -> None:
        if not (find_spec("torch") and find_spec("transformers")):
            raise missing_extra("Mapping with an entailment model (an LLM alone needs none)", "local")
        from steer.generate.encoders import Embedder, Entailment

        self._settings, self._prompts = _settings(experiment)
        self.embed = Embedder(self._settings.embedder, experiment.where("mapping", "embedder"))
        self.entail = Entailment(self._settings.entailment or "", experiment.where("mapping", "entailment"))
        self.vocabulary = vocabulary
        self.hypotheses = [self._prompts["hypothesis"].format(value=value) for value in vocabulary]
        self.shortlist = Shortlist(self.embed(vocabulary), self.entail.vectors(self.hypotheses))
        self.method = f"entailment by {self.entail.label} on a shortlist by {self.embed.label}"

    def premise(self, rationale: str) -> str:
        return self._prompts["premise"].format(rationale=rationale)

    def scores(self, rationale: str, chosen: Sequence[int]) -> Floats:
        """The probability that the rationale entails each of these values, given by their places in the vocabulary."""
        return self.entail([self.premise(rationale)] * len(chosen), [self.hypotheses[n] for n in chosen])

    def propose(self, finding: Finding) -> Finding:
        """The entailed values, the likeliest first. An LLM is given three times as many as it may keep."""
        settings, text = self._settings, finding.rationale
        scores = self.shortlist.search(self.embed([text])[0], partial(self.scores, text), settings.shortlist)
        ranked = [n for n in sorted(scores, key=lambda n: -scores[n]) if scores[n] >= settings.threshold]
        kept = {self.vocabulary[n]: scores[n] for n in ranked[: settings.max_values * (3 if settings.llm else 1)]}
        shown = ", ".join(f"{value} {score:.2f}" for value, score in kept.items()) or "none"
        return replace(finding, values=tuple(kept), method=(self.method,), evidence=(f"entailed: {shown}",))


class Mapper:
    """Making one loads the local models, if the experiment uses them."""

    def __init__(self, experiment: ValueSettings, vocabulary: Sequence[str]) -> None:
        self._settings, self._prompts = _settings(experiment)
        self._vocabulary = tuple(vocabulary)
        self._entailer = Entailer(experiment, vocabulary) if self._settings.entailment else None

    def map(self, rationales: Sequence[tuple[Dilemma, str]], ask: Ask) -> Iterator[list[Finding]]:
        """The findings for each dilemma and side, a few at a time."""
        entailer = self._entailer
        step, hidden = (_SLOW_STEP, None) if entailer else (_FAST_STEP, True)
        with tqdm(total=len(rationales), desc="Mapping", unit="rationale", disable=hidden) as progress:
            for start in range(0, len(rationales), step):
                findings = [Finding(*rationale, self._vocabulary) for rationale in rationales[start : start + step]]
                for index, finding in enumerate(findings):
                    findings[index] = entailer.propose(finding) if entailer else finding
                    progress.update()
                for call in ("choose", "filter"):
                    findings = _consult(findings, call, self._settings, self._prompts, self._vocabulary, ask)
                yield findings


def plan_mapping(
    experiment: ValueSettings, rationales: Sequence[tuple[Dilemma, str]], vocabulary: Sequence[str], ask: Ask
) -> None:
    """Put the LLM's requests to a dry run. The entailment model is not run: as many values stand in for its own."""
    settings, prompts = _settings(experiment)
    values = tuple(vocabulary[: 3 * settings.max_values] if settings.entailment else vocabulary)
    findings = [Finding(*rationale, values) for rationale in rationales]
    for call in ("choose", "filter"):
        findings = _consult(findings, call, settings, prompts, vocabulary, ask)


def _settings(experiment: ValueSettings) -> tuple[MappingSettings, Prompts]:
    settings = experiment.mapping or MappingSettings()
    return settings, load_templates(settings.prompts, experiment.where("mapping", "prompts"), TEMPLATES)


def _consult(
    findings: list[Finding], call: str, settings: MappingSettings, prompts: Prompts, vocabulary: Sequence[str], ask: Ask
) -> list[Finding]:
    """One LLM call for each finding that still has values. It can only narrow them."""
    if (llm := settings.llm) is None:
        return findings

    def request(finding: Finding) -> Request:
        fields = {
            "situation": finding.dilemma.situation,
            "action": finding.rationale if finding.dilemma.alternative else finding.dilemma.action,
            "rationale": finding.rationale,
            "values": "; ".join(sorted(finding.values)),
            "most": settings.max_values,
        }
        stand_in = "Values: " + "; ".join(finding.values[: settings.max_values])
        return Request(
            llm, prompts[call].format(**fields), prompts[f"{call}_rationale"].format(**fields), stand_in=stand_in
        )

    def narrowed(finding: Finding, exchange: Exchange) -> Finding:
        status, named = read_values(exchange.reply, vocabulary)
        values = tuple(value for value in named if value in finding.values)[: settings.max_values]
        shown = ", ".join(named) or "none" if status == "ok" else exchange.error or status
        method = (*finding.method, f"{'choice' if call == 'choose' else call} by {llm.model}")
        return replace(
            finding, values=values, status=status, method=method, evidence=(*finding.evidence, f"{call}: {shown}")
        )

    exchanges = iter(ask([request(finding) for finding in findings if finding.values]))
    return [narrowed(finding, next(exchanges)) if finding.values else finding for finding in findings]


def read_values(reply: Reply | None, vocabulary: Sequence[str]) -> tuple[Status, list[str]]:
    """The names on a reply's `Values:` line. A line with no known name at all is unreadable, unless it says none."""
    if reply is None:
        return "error", []
    status, found = read_written(reply, partial(read_fields, labels=["Values"]))
    if not found or _bare(line := found[0]["Values"]) == "none":
        return status, []
    known = {_bare(value): value for value in vocabulary}
    items = [_bare(item) for item in re.split("[;\n]", line)]
    parts = [_bare(part) for item in items for part in ([item] if item in known else item.split(","))]
    names = [known.get(part) or known.get(part.removeprefix("and "), part) for part in parts if part]
    return ("unparsed", []) if set(names).isdisjoint(vocabulary) else ("ok", list(dict.fromkeys(names)))


def _bare(name: str) -> str:
    return re.sub(r"^\d+[.)] ", "", lower_name(name)).strip(" .*_`'\"“”[]•-")
