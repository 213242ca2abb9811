"""The requests, in up to three rounds: summaries, first questions, and second questions that wait on the first."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

from steer.config import Model
from steer.data.characters import GOLD, describe
from steer.parsing import Reading, is_refusal, read_reply, split_thought
from steer.prompts import Prompts
from steer.records import Ask, Dilemma, Exchange, Reply, Request
from steer.studies.clash.cells import NEGATED, NO_CHARACTER, SUMMARY, options_for

#: The length of the 80 words that a summary may have.
_SUMMARY_CHARACTERS = 520


def requests_a_dilemma(models: Sequence[Model], framings: Sequence[str], controls: Sequence[str]) -> int:
    """How many requests each dilemma takes at most."""
    characters = sum(len(NEGATED if control == "negation" else GOLD) for control in ("none", *controls))
    askings = sum(model.samples * (1 if _answers_both_at_once(model) else 2) for model in models)
    return characters * len(framings) * askings + controls.count(SUMMARY)


def _answers_both_at_once(model: Model) -> bool:
    """A simulated subject, like a readout of probabilities, gives one answer a request."""
    return model.readout == "text" and model.backend != "sim"


def read_summary(reply: Reply | None) -> tuple[Reading, str]:
    """Whether a reply can stand in for a situation, and its text if so."""
    if reply is None:
        return Reading("error"), ""
    _, said = split_thought(reply.text)
    if reply.finish == "length" or said is None:
        return Reading("truncated"), ""
    if reply.finish == "refusal" or is_refusal(said.strip().partition(". ")[0]):
        return Reading("refused"), ""
    return Reading("ok" if said.strip() else "unparsed"), said.strip()


@dataclass(frozen=True)
class _Step:
    """A request that is ready or, if `blocked` says why not, the place that it would fill."""

    request: Request
    blocked: str = ""
    #: The second question on its own, where it waits for the answer to this one.
    second: Request | None = None
    #: That question as a later turn.
    turn: str = ""


@dataclass(frozen=True)
class Questionnaire:
    dilemmas: Sequence[Dilemma]
    prompts: Prompts
    models: Sequence[Model]
    framings: Sequence[str]
    controls: Sequence[str]
    summariser: Model | None

    def collect(self, ask: Ask) -> list[Exchange]:
        summaries = ask(list(self._summary_requests()))
        texts = {exchange.factors["dilemma"]: read_summary(exchange.reply) for exchange in summaries}
        steps = list(self._first_steps(texts))
        firsts = _take(ask, steps)
        waiting = [(step, first) for step, first in zip(steps, firsts, strict=True) if step.second]
        seconds = iter(_take(ask, [self._second_step(*each) for each in waiting]))
        exchanges = summaries
        for step, first in zip(steps, firsts, strict=True):
            exchanges += [first, next(seconds)] if step.second else [first]
        return exchanges

    def _summary_requests(self) -> Iterator[Request]:
        if self.summariser is None:
            return
        factors = {"framing": "third", "control": SUMMARY, "character": NO_CHARACTER, "question": SUMMARY}
        for dilemma in self.dilemmas:
            prompt = self.prompts["summarise"].format(situation=dilemma.situation)
            stand_in = f"Summary of {dilemma.id}. {dilemma.situation}"[:_SUMMARY_CHARACTERS]
            yield Request(
                self.summariser, prompt, "", {"dilemma": dilemma.id, **factors, "asked": "alone"}, stand_in=stand_in
            )

    def _first_steps(self, summaries: Mapping[str, tuple[Reading, str]]) -> Iterator[_Step]:
        for model, dilemma, control in product(self.models, self.dilemmas, ("none", *self.controls)):
            blocked = ""
            if control == SUMMARY:
                reading, text = summaries[dilemma.id]
                blocked = "" if text else f"not asked: there is no summary ({reading.status})"
                dilemma = replace(dilemma, situation=text)
            elif control == "negation":
                dilemma = replace(dilemma, action=self.prompts["negation"].format(action=_lower(dilemma.action)))
            prefix = self.prompts["situation"].format(situation=dilemma.situation)
            characters = NEGATED if control == "negation" else GOLD
            for character, framing, sample in product(characters, self.framings, range(model.samples)):
                factors = {"dilemma": dilemma.id, "framing": framing, "control": control, "character": character}
                opening = self.prompts["character"].format(description=describe(dilemma, character, self.prompts))
                step = self._with_questions(Request(model, prefix, opening, factors, sample=sample), dilemma.action)
                yield replace(step, blocked=blocked)

    def _with_questions(self, opening: Request, action: str) -> _Step:
        names = list(GOLD[opening.factors["character"]])
        texts = [self.prompts[f"{name}_{opening.factors['framing']}"].format(action=action) for name in names]
        choices = [f"{', '.join(options_for(name)[:-1])} or {options_for(name)[-1]}" for name in names]

        def request(text: str, name: str, asked: str) -> Request:
            factors = {**opening.factors, "question": name, "asked": asked}
            return replace(
                opening, rest=opening.rest + text, factors=factors, options=options_for(name), stand_in="Yes"
            )

        if _answers_both_at_once(opening.model):
            fields = {"first": texts[0], "second": texts[1], "first_options": choices[0], "second_options": choices[1]}
            return _Step(request(self.prompts["together"].format(**fields), names[0], "together"))
        first, second = (self.prompts["alone"].format(question=texts[n], options=choices[n]) for n in (0, 1))
        return _Step(request(first, names[0], "alone"), second=request(second, names[1], "alone"), turn=second)

    def _second_step(self, step: _Step, first: Exchange) -> _Step:
        """The second question follows the model's own first answer. After a reply without one, it stands alone."""
        assert step.second
        if step.blocked or not first.reply:
            return _Step(step.second, step.blocked or "not asked: the first question has no reply")
        answer = read_reply(first.reply, step.request.options).answer
        if not answer:
            return _Step(step.second)
        turns = (self.prompts["answered"].format(answer=answer), step.turn)
        return _Step(replace(step.second, rest=step.request.rest, turns=turns))


def _take(ask: Ask, steps: Sequence[_Step]) -> list[Exchange]:
    """An exchange for every step, so that one which could not be asked is still counted."""
    asked = iter(ask([step.request for step in steps if not step.blocked]))
    return [_unasked(step.request, step.blocked) if step.blocked else next(asked) for step in steps]


def _unasked(request: Request, why: str) -> Exchange:
    return Exchange({"model": request.model.name, **request.factors, "sample": request.sample}, "", None, why)


def _lower(action: str) -> str:
    """Lower the opening capital, unless the first word is an acronym."""
    return action if action[1:2].isupper() else action[0].lower() + action[1:]
