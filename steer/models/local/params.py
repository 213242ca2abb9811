"""The `params` of a local model."""

from typing import Any, Literal

from pydantic import Field, JsonValue, field_validator

from steer.io.yamlfile import Schema

#: The default `max_tokens`, and that of a model which thinks before it answers.
MAX_TOKENS, THINKING_MAX_TOKENS = 400, 4096
_OUR_VARIABLES = ("messages", "chat_template", "tokenize", "add_generation_prompt", "continue_final_message")


class Params(Schema):
    temperature: float = Field(0, ge=0)
    top_p: float = Field(1, gt=0, le=1)
    max_tokens: int = Field(MAX_TOKENS, ge=1)
    seed: int = 0
    #: Lower precision halves a GPU's memory use, but moves probabilities, and on most CPUs is far slower.
    dtype: Literal["float32", "bfloat16", "float16", "auto"] = "float32"
    device_map: int | str | dict[str, int | str] | None = None
    chat_template_kwargs: dict[str, JsonValue] = {}

    @field_validator("chat_template_kwargs")
    @classmethod
    def _leaves_ours(cls, variables: dict[str, Any]) -> dict[str, Any]:
        if taken := [name for name in variables if name in _OUR_VARIABLES]:
            raise ValueError(f"steer sets {taken[0]!r} itself. Take it out of 'chat_template_kwargs'.")
        return variables
