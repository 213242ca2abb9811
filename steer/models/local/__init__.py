"""`local/`: a transformers model, run in this process or on a Dask cluster."""

import re
from collections.abc import Iterator, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from steer.config import Model
from steer.errors import InputError, missing_extra
from steer.io.yamlfile import Document
from steer.models.base import CallError, InProcess, OtherIdentity
from steer.models.local.checkpoint import locate
from steer.models.local.interventions import check_fits, reads_residual
from steer.models.local.params import MAX_TOKENS, THINKING_MAX_TOKENS, Params
from steer.models.local.turns import tool_use, turn_format
from steer.records import Reply, Request


class Local(InProcess):
    #: The address of a Dask scheduler whose workers do the work.
    scheduler: str | None = None

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.params = Document("params", model.params).validate(Params)
        if model.readout == "probs" and self.params.chat_template_kwargs.get("enable_thinking"):
            raise InputError("'readout: probs' reads the answer with no thinking. To think, use 'readout: text'.")
        self._read_files(download=False)

    def _read_files(self, *, download: bool) -> None:
        """Find the checkpoint, and learn from its chat template how the model takes its turn."""
        self.checkpoint = locate(self.model.target, self.model.revision, download=download)
        template = self.checkpoint.chat_template(download) if self.checkpoint else None
        self._template_is_apart = bool(self.checkpoint and self.checkpoint.template_is_apart())
        self._format = turn_format(template, self.params.chat_template_kwargs)
        if self.checkpoint:
            self.checkpoint.check_kind()
            self.context = self.checkpoint.context
        if self._format.drops_question:
            raise InputError(
                "its chat template leaves out the user's words. Put a working chat_template.jinja with it."
            )
        # A hub model's template may not have been downloaded yet.
        known = template or download or Path(self.model.target).is_absolute()
        self._may_download, self._tools_checked = download, not known
        for name in self.params.chat_template_kwargs if known else ():
            if not re.search(rf"\b{re.escape(name)}\b", template or ""):
                raise InputError(
                    f"it has no chat template that uses {name!r}, so that would have no effect. "
                    "Take it out of 'chat_template_kwargs'."
                )

    def check(self) -> None:
        if self.scheduler and not find_spec("distributed"):
            raise missing_extra("--scheduler", "cluster")
        if not self.scheduler and not (find_spec("torch") and find_spec("transformers")):
            raise missing_extra("a local/ model", "local")
        if not self.scheduler and self.checkpoint and self.checkpoint.adapter and not find_spec("peft"):
            raise missing_extra("a LoRA adapter", "local")

    def check_request(self, request: Request) -> None:
        super().check_request(request)
        if (request.system or request.model.system) and not self._format.takes_system:
            raise InputError(
                "its chat template refuses or drops a system prompt. Remove 'system', and any method that uses one."
            )

    def check_tools(self) -> None:
        if self._tools_checked or not self.checkpoint:
            return
        variables = self.params.chat_template_kwargs
        if "tools" in variables:
            raise InputError("'format: tools' sets the tools itself. Take 'tools' out of 'chat_template_kwargs'.")
        shows_tools, calls_are_known = tool_use(self.checkpoint.tool_template(self._may_download), variables)
        if not shows_tools:
            raise InputError(
                "it has no chat template that takes tools, which 'format: tools' needs. Use another format or model."
            )
        if not (calls_are_known or self.checkpoint.reads_own_calls()):
            raise InputError(
                "it writes tool calls in a markup that steer cannot read. Give its tokenizer a 'response_template', "
                "or serve it with vLLM or llama.cpp and name it as server/NAME."
            )
        self._tools_checked = True

    def least_tokens(self, text: str) -> int:
        counted = self.checkpoint.count_tokens(text) if self.checkpoint else None
        return counted or super().least_tokens(text)

    def check_intervention(self, intervention: Mapping[str, Any]) -> None:
        check_fits(intervention, *(self.checkpoint.shape if self.checkpoint else (None, None)))

    def fetch(self) -> None:
        self._read_files(download=True)
        self.check()  # It may have turned out to be an adapter.

    @property
    def revision(self) -> str | None:
        return self.checkpoint.revision if self.checkpoint else None

    def max_tokens(self, request: Request) -> int:
        return 0 if request.reads_probs else self._limit

    @property
    def _limit(self) -> int:
        """The most tokens to write. Room to think is not in the key, so a finished reply serves with or without it."""
        by_default = "max_tokens" not in self.model.params
        return THINKING_MAX_TOKENS if by_default and self._format.thinks else self.params.max_tokens

    def has_more_room(self, request: Request, limit: int, reply: Reply) -> bool:
        """The default's key stands for either default limit. A cut-off reply's length shows which one it had."""
        written = reply.output_tokens or 0
        return self._limit > (MAX_TOKENS if written == MAX_TOKENS else max(limit, written))

    def identity(self, request: Request) -> Any:
        """Each part that only some models or requests have is left out for the others, so their keys stay the same."""
        settings: Any = [f"{request.label}:", self.params.dtype]
        if not request.reads_probs:
            settings = self.params.model_dump(exclude={"device_map", "chat_template_kwargs"})
        # The messages do not show where the prefix ends, and an intervention starts there.
        start = [len(request.prefix)] if request.intervention else []
        template = {
            "variables": self.params.chat_template_kwargs,
            "apart": self._template_is_apart,
            "parts": self._format.needs_parts,
            "to_answer": request.reads_probs and self._format.to_answer(self._format.start),
            "special_marks": not request.reads_probs and self._format.has_special_marks,
        }
        name = None if Path(self.model.target).is_absolute() else self.model.target
        return ["local", name, self.revision, *start, *(part for part in template.items() if part[1]), settings]

    def other_identities(self, request: Request, limits: Sequence[int]) -> Iterator[OtherIdentity]:
        *same, settings = self.identity(request)
        for limit in () if request.reads_probs else {MAX_TOKENS, *limits} - {self.params.max_tokens}:
            yield limit, [*same, settings | {"max_tokens": limit}], lambda reply: True

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        if self.checkpoint is None:
            self.fetch()
        if self.scheduler:
            from steer.models.local.cluster import answer_on_cluster

            return answer_on_cluster(self.scheduler, self.answer_here, requests)
        return self.answer_here(requests)

    def answer_here(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        from steer.models.local.engine import load

        assert self.checkpoint is not None
        only_reads = all(request.reads_probs or reads_residual(request) for request in requests)
        compact = self.params.dtype == "float32" and self.model.readout == "probs" and only_reads
        params = self.params.model_copy(update={"max_tokens": self._limit})
        return load(self.checkpoint, params, compact=compact).answer(requests, params)
