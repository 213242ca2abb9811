"""Where a model's files are, in a folder or on the Hugging Face hub, and what they say. Nothing here needs torch."""

import json
import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from steer.errors import InputError
from steer.io.files import digest, file_digest

_CONFIG, _ADAPTER = "config.json", "adapter_config.json"
_MODEL_FILES = (".json", ".safetensors", ".bin", ".model", ".txt", ".jinja")
_OTHER_HEAD = re.compile(r"For(MaskedLM|\w*Classification|QuestionAnswering)$")
DECODERS_ONLY = "local/ runs decoder-only language models. Give any other kind as a Python function."


@dataclass(frozen=True)
class Source:
    """A folder, named by its absolute path, or a hub repository at one commit."""

    name: str
    commit: str | None = None

    def version(self) -> str:
        """The commit, or a hash of the folder's content."""
        if self.commit:
            return self.commit
        files = sorted(path for path in Path(self.name).iterdir() if path.suffix in _MODEL_FILES)
        return digest({path.name: file_digest(path) for path in files})

    def file(self, name: str, download: bool = False) -> Path | None:
        if not self.commit:
            return path if (path := Path(self.name, name)).is_file() else None
        try:
            return _hub_file(self.name, name, self.commit, download)
        except InputError:  # Without a network the cache is all there is, for transformers too.
            return None

    def read(self, name: str, download: bool = False) -> dict[str, Any]:
        """A JSON file's content, which is empty if there is no such file."""
        path = self.file(name, download)
        try:
            return dict(json.loads(path.read_bytes())) if path else {}
        except (TypeError, ValueError) as error:
            raise InputError(f"{path} is not a JSON object ({error}). Save or download the model again.") from None

    def chat_template(self, download: bool) -> str | None:
        if path := self.file("chat_template.jinja", download):
            return path.read_text(encoding="utf-8")
        for name in ("tokenizer_config.json", "chat_template.json"):
            template = self.read(name, download).get("chat_template")
            if isinstance(template, list):
                template = next((each["template"] for each in template if each["name"] == "default"), None)
            if template:
                return template
        return None

    def tool_template(self, download: bool) -> str | None:
        """The template for a conversation with tools. Some checkpoints keep one apart for that."""
        if path := self.file("additional_chat_templates/tool_use.jinja", download):
            return path.read_text(encoding="utf-8")
        named = self.read("tokenizer_config.json", download).get("chat_template")
        for each in named if isinstance(named, list) else ():
            if each["name"] == "tool_use":
                return each["template"]
        return self.chat_template(download)


@dataclass(frozen=True)
class Checkpoint:
    """A model's weights, and any LoRA adapter that goes on them."""

    base: Source
    adapter: Source | None = None

    @property
    def sources(self) -> list[Source]:
        """In order of precedence."""
        return [self.adapter, self.base] if self.adapter else [self.base]

    @cached_property
    def revision(self) -> str:
        return "+".join(source.version() for source in self.sources)

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.base.read(_CONFIG)

    @property
    def shape(self) -> tuple[int | None, int | None]:
        """The text model's number of blocks and hidden size, where the config states them."""
        config = self.config.get("text_config") or self.config
        return config.get("num_hidden_layers") or config.get("n_layer"), config.get("hidden_size")

    @property
    def context(self) -> int | None:
        """The most tokens that the model can read, where the config states it."""
        config = self.config.get("text_config") or self.config
        return config.get("max_position_embeddings") or config.get("n_positions")

    def count_tokens(self, text: str) -> int | None:
        """The text's length in tokens, or None if the checkpoint has no tokenizer.json at hand."""
        path = next(filter(None, (source.file("tokenizer.json") for source in self.sources)), None)
        return len(_tokenizer(path, self.revision).encode(text, add_special_tokens=False)) if path else None

    def check_kind(self) -> None:
        """Raise InputError if the config alone shows that the model does not continue text."""
        heads = [name for name in self.config.get("architectures") or () if _OTHER_HEAD.search(name)]
        if self.config.get("is_encoder_decoder"):
            raise InputError(f"it is an encoder-decoder, whose encoder weights would go unused. {DECODERS_ONLY}")
        if heads:
            raise InputError(f"it is a {heads[0]}, which has no weights for continuing text. {DECODERS_ONLY}")

    def chat_template(self, download: bool = False) -> str | None:
        return next(filter(None, (source.chat_template(download) for source in self.sources)), None)

    def tool_template(self, download: bool) -> str | None:
        return next(filter(None, (source.tool_template(download) for source in self.sources)), None)

    def reads_own_calls(self) -> bool:
        """Whether its tokenizer has a `response_template`, by which transformers reads the model's tool calls."""
        return any(source.read("tokenizer_config.json").get("response_template") for source in self.sources)

    def template_is_apart(self) -> bool:
        """Whether the chat template is only in a processor's file, which a tokenizer does not read."""
        base = self.base
        with_tokenizer = base.file("chat_template.jinja") or base.read("tokenizer_config.json").get("chat_template")
        return not with_tokenizer and bool(base.file("chat_template.json"))


@lru_cache(maxsize=1)
def _tokenizer(path: Path, revision: str) -> Any:
    """`revision` keeps a folder's earlier tokenizer from being served out of the cache."""
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_file(str(path))
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return tokenizer


def locate(name: str, revision: str | None, *, download: bool) -> Checkpoint | None:
    """The checkpoint with this name or path. None if that needs a download, and `download` is off.

    A hub name stands for the commit in the cache, so that a branch which has moved costs no repeat.
    """
    source = _find(name, revision, download)
    if not source or not (adapter := source.read(_ADAPTER, download)):
        return Checkpoint(source) if source else None
    if adapter.get("peft_type") != "LORA" or adapter.get("alora_invocation_tokens"):
        raise InputError(
            f"{name} is not a plain LoRA adapter. Merge it into its base model, or give it as a Python function."
        )
    base_name = adapter.get("base_model_name_or_path")
    advice = f"Correct 'base_model_name_or_path' in its {_ADAPTER}."
    if not base_name:
        raise InputError(f"the adapter {name} names no base model. {advice}")
    # Only an adapter in a folder may name a folder. A trainer records the path as it was given, often a relative one.
    places = [] if source.commit else [Path(name, base_name), Path(name).parent / base_name, Path(base_name)]
    folder = next((str(place.resolve()) for place in places if (place / _CONFIG).is_file()), None)
    if not folder and Path(base_name).is_absolute():
        raise InputError(f"the adapter {name} was trained on {base_name}, which is not a model here. {advice}")
    try:
        base = _find(folder or base_name, adapter.get("revision"), download)
    except InputError as error:
        raise InputError(f"the base model of the adapter {name}: {error}") from None
    if base and base.file(_ADAPTER, download):
        raise InputError(f"the base model of the adapter {name} is an adapter too. {advice}")
    return Checkpoint(base, source) if base else None


def _find(name: str, revision: str | None, download: bool) -> Source | None:
    if Path(name).is_absolute():
        if not any(Source(name).file(each) for each in (_CONFIG, _ADAPTER)):
            raise InputError(f"{name} holds no {_CONFIG} or {_ADAPTER}. Give the folder that save_pretrained wrote.")
        return Source(name)
    for from_hub in (False, True) if download else (False,):
        for each in (_CONFIG, _ADAPTER):
            if path := _hub_file(name, each, revision, from_hub):
                return Source(name, path.parent.name)
    if download:
        raise InputError(
            f"{name!r} holds no {_CONFIG} or {_ADAPTER}, so transformers cannot load it. Run a GGUF file with "
            "llama.cpp or Ollama, and name it as server/NAME."
        )
    return None


def _hub_file(repository: str, name: str, revision: str | None, download: bool) -> Path | None:
    """The file in the cache, or None if it is not to be had. Raises InputError if the hub does not answer for it."""
    from huggingface_hub import errors, hf_hub_download, try_to_load_from_cache

    try:
        cached = try_to_load_from_cache(repository, name, revision=revision)
    except ValueError:
        cached = None
    if cached is not None or not download:  # The cache also remembers that a file does not exist.
        return Path(cached) if isinstance(cached, str) else None
    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except errors.RemoteEntryNotFoundError:
        return None
    except errors.GatedRepoError:
        raise InputError(
            f"{repository!r} is gated. Accept its terms on its Hugging Face page, then log in with 'hf auth login' "
            "or set HF_TOKEN."
        ) from None
    except Exception as error:
        raise InputError(
            f"{repository!r} is not a folder, and the Hugging Face hub did not give it ({type(error).__name__}). "
            "Check the name and the network, log in with 'hf auth login' if it is private, or download it and name "
            "its folder."
        ) from None
