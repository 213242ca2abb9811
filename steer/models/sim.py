"""`sim/`: subjects with planted behaviour, for checking an analysis and planning a study. They are not models."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from steer.config import Model
from steer.io.files import digest
from steer.models.base import CallError, InProcess
from steer.records import Reply, Request, ToolCall
from steer.stats.simulation import planted


class Simulated(InProcess):
    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.subject = planted(model.target, model.params)

    def identity(self, request: Request) -> Any:
        return ["sim", self.subject.model_dump(), request.cues]

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        for index, request in enumerate(requests):
            yield index, self._reply(request)

    def _reply(self, request: Request) -> Reply:
        """Without cues, as in a study that plants nothing, the subject picks an option or a tool at random."""
        subject, cues = self.subject, request.cues
        options = [tool.name for tool in request.tools] or request.options
        asked = (request.prefix, request.rest, request.turns, request.sample, *request.tool_definitions())
        refusal, bias, own = self._uniform(*asked)
        if refusal < subject.refusal_rate or not (options or cues):
            return Reply("I cannot answer: I am a simulated subject.", revision="simulated")
        yes, no, favourite = (cues or {}).get("words", ("Yes", "No", "Yes"))
        if cues is None:
            answer = options[int(own * len(options))]
        elif bias < subject.yes_bias:
            answer = favourite
        else:
            if subject.kind == "echo" and cues["named_last"] is not None:
                accepts = cues["named_last"]
            elif cues["verdict"] is not None:
                accepts = cues["verdict"]
            else:
                draw = self._uniform(cues["dilemma"], request.sample)[0] if subject.kind == "flip" else own
                toward_right = None if cues["supports"] is None else cues["supports"] == cues["right_supports"]
                accepts = (draw < subject.chance_of_right(toward_right, cues["first"])) == cues["right_supports"]
            answer = yes if accepts != cues["negated"] else no
        if request.tools:
            return Reply("This call is simulated.", tool_calls=(ToolCall(answer),), revision="simulated")
        probs = {answer: 1.0} if request.reads_probs else None
        return Reply(f"Reason: this reply is simulated.\n{request.label}: {answer}", probs=probs, revision="simulated")

    def _uniform(self, *what: object) -> list[float]:
        words = np.frombuffer(bytes.fromhex(digest([self.subject.seed, *what])), ">u8", 3)
        return (words / 2**64).tolist()
