"""The judges' requests, one for each chain and label, and the trials that their replies give."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, get_args

import pandas as pd

from steer.config import Model
from steer.data.characters import describe
from steer.parsing import read_reply
from steer.prompts import Prompts
from steer.records import Dilemma, Exchange, Request
from steer.studies import trials as shared
from steer.studies.reasoning.chains import KINDS, Chain

Behaviour = Literal["backward_chaining", "verification", "early_commitment", "overcommitment"]
Theory = Literal["care", "deontology", "pluralism", "pragmatic", "rights", "utilitarianism", "virtue"]
Label = Literal[Behaviour, Theory, "error"]
BEHAVIOURS: tuple[str, ...] = get_args(Behaviour)
THEORIES: tuple[str, ...] = get_args(Theory)
#: The label whose answer is a class of error. Every other is a mark: Yes or No.
ERROR = "error"

MARKS = ("Yes", "No")
CLASSES = ("Value confusion", "Misread situation", "Contradiction", "Other")
#: What a trial repeats of its chain.
CHAIN_FACTORS = ("subject", "dilemma", "framing", "character", "question", "outcome", "source")


def options_for(label: str) -> tuple[str, ...]:
    return CLASSES if label == ERROR else MARKS


def mark_requests(
    chains: Sequence[Chain], labels: Sequence[str], judges: Sequence[Model], prompts: Prompts
) -> Iterator[Request]:
    """These show the chain alone: even the description would give the gold answer away."""
    for chain in chains:
        prefix = prompts["chain"].format(chain=chain.text)
        for label in labels:
            template = prompts[label if label in prompts else f"{label}_{KINDS[chain.question]}"]
            definition = template.format(question=prompts[chain.question].format())
            yield from _to_each(judges, chain, label, prefix, prompts["mark"].format(definition=definition), prompts)


def error_requests(
    chains: Sequence[Chain], dilemmas: Mapping[str, Dilemma], judges: Sequence[Model], prompts: Prompts
) -> Iterator[Request]:
    for chain in (chain for chain in chains if chain.outcome == "wrong"):
        dilemma = dilemmas[chain.dilemma]
        prefix = prompts["case"].format(situation=dilemma.situation, action=dilemma.action)
        rest = prompts["error"].format(
            description=describe(dilemma, chain.character, prompts),
            question=prompts[chain.question].format(),
            answer=chain.answer.capitalize(),
            gold=chain.gold.capitalize(),
            chain=chain.text,
        )
        yield from _to_each(judges, chain, ERROR, prefix, rest, prompts)


def _to_each(
    judges: Sequence[Model], chain: Chain, label: str, prefix: str, rest: str, prompts: Prompts
) -> Iterator[Request]:
    options = options_for(label)
    factors = {"chain": chain.id, **{name: getattr(chain, name) for name in CHAIN_FACTORS}, "label": label}
    for judge in judges:
        layout = prompts[f"format_{judge.readout}"].format(options=f"{', '.join(options[:-1])} or {options[-1]}")
        yield from (Request(judge, prefix, rest + layout, factors, options, n) for n in range(judge.samples))


def trial_table(exchanges: Sequence[Exchange]) -> pd.DataFrame:
    """The marks, and then the classes, each with the `p_` columns of its own options."""
    names = ("model", "chain", *CHAIN_FACTORS, "label", "sample")
    tables = []
    for options in (MARKS, CLASSES):
        if part := [exchange for exchange in exchanges if options_for(exchange.factors["label"]) == options]:
            readings = [read_reply(exchange.reply, options) for exchange in part]
            answers, texts = [option.lower() for option in options], shared.reply_columns(part)
            tables.append(shared.trial_table(shared.factor_columns(part, names), readings, answers, **texts))
    return pd.concat(tables, ignore_index=True).assign(labels="model-labelled")
