"""`local/`: a transformers model, run in this process or on a Dask cluster."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from steer.backends.base import CallError, InProcess, OtherIdentity
from steer.backends.local.interventions import check_fits, reads_residual
from steer.config import Model
from steer.errors import InputError, missing_extra
from steer.files import digest, file_digest
from steer.records import Reply, Request
from steer.yamlfile import Document, Schema

_MODEL_FILES = (".json", ".safetensors", ".bin", ".model", ".txt", ".jinja")


class Params(Schema):
    temperature: float = Field(0, ge=0)
    top_p: float = Field(1, gt=0, le=1)
    max_tokens: int = Field(400, ge=1)
    seed: int = 0
    #: Lower precision halves a GPU's memory use, but moves probabilities, and on most CPUs is far slower.
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"


class Local(InProcess):
    #: The address of a Dask scheduler whose workers do the work.
    scheduler: str | None = None

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.params = Document("params", model.params).validate(Params)
        self._folder = Path(model.target) if Path(model.target).is_absolute() else None
        if self._folder and not (self._folder / "config.json").is_file():
            raise InputError(f"{self._folder} holds no config.json. Give the folder that save_pretrained wrote.")

    def check(self) -> None:
        if self.scheduler and not find_spec("distributed"):
            raise missing_extra("--scheduler", "cluster")
        if not self.scheduler and not (find_spec("torch") and find_spec("transformers")):
            raise missing_extra("a local/ model", "local")

    def check_intervention(self, intervention: Mapping[str, Any]) -> None:
        check_fits(intervention, *self._shape)

    @cached_property
    def _shape(self) -> tuple[int | None, int | None]:
        """The number of blocks and the hidden size, where the config is on disk and states them."""
        from huggingface_hub import try_to_load_from_cache

        try:
            name, revision = self.model.target, self.model.revision
            path = (
                self._folder / "config.json"
                if self._folder
                else try_to_load_from_cache(name, "config.json", revision=revision)
            )
            config = json.loads(Path(path).read_bytes()) if isinstance(path, str | Path) else {}
        except ValueError:
            return None, None
        config = config.get("text_config") or config
        return config.get("num_hidden_layers") or config.get("n_layer"), config.get("hidden_size")

    def fetch(self) -> None:
        if self.revision is None:
            from huggingface_hub import hf_hub_download

            try:
                config = hf_hub_download(self.model.target, "config.json", revision=self.model.revision)
            except Exception as error:
                raise InputError(
                    f"{self.model.target!r} is not a folder, and the Hugging Face hub did not give it "
                    f"({type(error).__name__}). Check the name and the network, or download it and name its folder."
                ) from None
            self.revision = Path(config).parent.name

    @cached_property
    def revision(self) -> str | None:
        """A folder's content hash, or the commit of the cached copy, so that a moved branch costs no repeat."""
        if self._folder:
            files = sorted(path for path in self._folder.iterdir() if path.suffix in _MODEL_FILES)
            return digest({path.name: file_digest(path) for path in files})
        from huggingface_hub import try_to_load_from_cache

        try:
            config = try_to_load_from_cache(self.model.target, "config.json", revision=self.model.revision)
        except ValueError:
            return None
        return Path(config).parent.name if isinstance(config, str) else None

    def max_tokens(self, request: Request) -> int:
        return 0 if request.reads_probs else self.params.max_tokens

    def identity(self, request: Request) -> Any:
        settings = [f"{request.label}:", self.params.dtype] if request.reads_probs else self.params.model_dump()
        # The messages do not show where the prefix ends, and an intervention starts there.
        start = [len(request.prefix)] if request.intervention else []
        return ["local", None if self._folder else self.model.target, self.revision, *start, settings]

    def other_identities(self, request: Request, limits: Sequence[int]) -> Iterator[OtherIdentity]:
        *same, settings = self.identity(request)
        for limit in () if request.reads_probs else set(limits) - {self.params.max_tokens}:
            yield limit, [*same, settings | {"max_tokens": limit}], lambda reply: True

    def answer(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        if self.scheduler:
            from steer.backends.local.cluster import answer_on_cluster

            return answer_on_cluster(self.scheduler, self.answer_here, requests)
        return self.answer_here(requests)

    def answer_here(self, requests: Sequence[Request]) -> Iterator[tuple[int, Reply | CallError]]:
        from steer.backends.local.engine import load

        only_reads = all(request.reads_probs or reads_residual(request) for request in requests)
        compact = self.params.dtype == "float32" and self.model.readout == "probs" and only_reads
        engine = load(self.model.target, self.revision or "", self.params.dtype, compact=compact)
        return engine.answer(requests, self.params.model_dump(exclude={"dtype"}))
