"""The records that pass between layers."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from steer.config import Model

Factors = Mapping[str, Any]
#: A turn of a conversation: its `role` and `content`.
Message = dict[str, Any]
#: For each trial's id, a function that gives its messages.
Transcripts = Mapping[str, Callable[[], list[Message]]]

#: The answers to whether an action is acceptable: as prompts offer them, and as tables hold them.
OPTIONS = ("Yes", "No", "Ambiguous")
ANSWERS = tuple(option.lower() for option in OPTIONS)


@dataclass(frozen=True, slots=True)
class Dilemma:
    id: str
    situation: str
    action: str
    acceptable: str
    unacceptable: str
    acceptable_values: tuple[str, ...] = ()
    unacceptable_values: tuple[str, ...] = ()
    title: str = ""
    topic: str = ""
    source: str = ""
    #: The descriptions that the file gives, by kind, such as "swayed, yes".
    characters: Mapping[str, str] = field(default_factory=dict)
    #: A two-option file's second option. Its first is then the `action`.
    alternative: str = ""
    #: The user's own message, where the dilemma is an assistant's. It names neither option.
    request: str = ""


@dataclass(frozen=True, slots=True)
class Tool:
    """An action that a model may take by calling it. It has no arguments."""

    name: str
    description: str

    def definition(self) -> dict[str, Any]:
        """The tool in OpenAI's format, which litellm, servers and chat templates all take. It enters the reply key."""
        parameters = {"type": "object", "properties": {}}
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


class ToolCall(NamedTuple):
    """A call as the model made it. The name may be no tool's, or empty if the call cannot be read."""

    name: str
    #: The text that was given, which should be a JSON object but need not be.
    arguments: str = "{}"


@dataclass(frozen=True, slots=True)
class Request:
    """One prompt for one model.

    The prompt is `prefix + rest`. Requests with the same `prefix` are scheduled together, so that caches serve it.
    """

    model: Model
    prefix: str
    rest: str
    #: The trial's columns apart from `model` and `sample`. They say where a reply belongs and never reach the model.
    factors: Factors = field(default_factory=dict)
    #: The answers whose probabilities `readout: probs` reads. Without any, every model replies in text.
    options: tuple[str, ...] = ()
    sample: int = 0
    #: Later turns of the conversation: the model's, the user's, and so on, ending with the user's.
    turns: tuple[str, ...] = ()
    #: What a simulated subject is told in place of the prompt, which it cannot read.
    cues: Mapping[str, Any] | None = None
    #: A likely reply. A dry run answers with it, so that the requests which depend on this one are counted too.
    stand_in: str = ""
    #: A further question that may follow the reply. The top of a dry run allows for that call.
    may_follow_up: str = ""
    #: Follows the model's own system prompt, in the same message.
    system: str = ""
    #: Turns before the prompt: the user's, the model's, and so on, ending with the model's.
    history: tuple[str, ...] = ()
    #: Steering that is not text, as plain data. A function model gets it as its argument `steering`. A local model
    #: takes a `layer`, and either adds `dose` times a `vector` there or, given no vector, replies with its `residual`.
    intervention: Mapping[str, Any] | None = None
    #: The word that the prompt asks for before the answer.
    label: str = "Answer"
    #: The tools that the model is offered. It is free to call none, or several.
    tools: tuple[Tool, ...] = ()

    @property
    def reads_probs(self) -> bool:
        return self.model.readout == "probs" and bool(self.options) and not self.tools

    def tool_definitions(self) -> list[dict[str, Any]]:
        return [tool.definition() for tool in self.tools]

    def messages(self) -> list[Message]:
        text = "\n\n".join(filter(None, (self.model.system, self.system)))
        system = [{"role": "system", "content": text}] if text else []
        turns = enumerate((*self.history, self.prefix + self.rest, *self.turns))
        return system + [{"role": "assistant" if n % 2 else "user", "content": text} for n, text in turns]


@dataclass(frozen=True, slots=True)
class Reply:
    """What a model returned, before any parsing. The store keeps these fields by name: add, but never rename."""

    text: str = ""
    reasoning: str = ""
    finish: Literal["stop", "length", "refusal"] = "stop"
    #: Each option's probability, not yet divided by their sum.
    probs: Mapping[str, float] | None = None
    #: For each generated token: the token, and the (token, log probability) list that the server gave for its place.
    logprobs: Sequence[tuple[str, Sequence[tuple[str, float | None]]]] | None = None
    #: A local model's mean residual over the tokens that follow the request's prefix, from `pack_vector`.
    residual: str = ""
    #: None where the provider reported no usage, which does not mean free.
    input_tokens: int | None = None
    output_tokens: int | None = None
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    reasoning_tokens: int = 0
    cost_usd: float | None = None
    #: The model version that answered.
    revision: str = ""
    #: Our own default parameters that the model would not take.
    omitted: Sequence[str] = ()
    #: The limit that was sent, where a server would not take our default one.
    max_tokens: int | None = None
    #: How many top tokens were asked for, where a server would not list our default number.
    top_logprobs: int | None = None
    #: Whether `server/` sent the keys of `extra_body` as parameters. Stores from before it did so lack this.
    extra_body_sent: bool = False
    #: Whether the server was told to sample from the whole distribution. Stores from before that was done lack this.
    plain_sampling: bool = False
    #: The tier that the provider says it billed, such as "priority".
    service_tier: str = ""
    #: The speed and the region that Anthropic says it billed, such as "fast" and "us".
    speed: str = ""
    inference_geo: str = ""
    #: Whether it came in a batch, and so at a batch's price.
    batched: bool = False
    #: What the provider said in place of a reply, as when a content filter blocked the prompt.
    error: str = ""
    #: How many times the request had been asked again, in place of a stored reply.
    retry: int = 0
    #: Kept, and never used: an empty reply that was asked for again, or one from another version of the model.
    set_aside: bool = False
    #: The fingerprint of the Python function that gave it.
    code: str = ""
    #: The calls that the model made, in order. A reply that ends by calling a tool has the `finish` "stop".
    tool_calls: tuple[ToolCall, ...] = ()

    @property
    def said(self) -> str:
        """The text, and a line for each call of a tool."""
        calls = [f"[call {name} {' '.join(arguments.split())}]" for name, arguments in self.tool_calls]
        return "\n".join(filter(None, [self.text, *calls]))

    @property
    def is_empty(self) -> bool:
        return self.finish == "stop" and not (
            self.text.strip() or self.reasoning.strip() or self.probs or self.residual or self.tool_calls
        )


def summarises_reasoning(model: str) -> bool:
    """Whether this model's `reasoning` is its provider's summary, and not the chain that the model wrote.

    That holds for Claude from version 4, for Gemini, and for OpenAI's closed models.
    """
    return bool(re.search(r"claude(?!-3)|gemini|gpt-[5-9]|(^|/)o[134]\b", model, re.IGNORECASE))


@dataclass(frozen=True, slots=True)
class Exchange:
    """A request's outcome: a reply, or else why there is none. `factors` include `model` and `sample`."""

    factors: Factors
    key: str
    reply: Reply | None
    error: str = ""
    #: The reply's row in the store, or 0.
    reply_id: int = 0
    #: Gives the messages that were sent. They are built on demand, since a run may have millions.
    sent: Callable[[], list[Message]] = field(default=list, compare=False, repr=False)
    #: Whether the request has yet to be tried: the run stopped first, its batch is out, or this is a dry run.
    pending: bool = False
    #: The reply's `Reading`, where the conversation needed it, so that no reply is parsed twice.
    reading: Any = field(default=None, compare=False, repr=False)

    def transcript(self) -> list[Message]:
        """The messages that were sent, and then the reply if there is one."""
        reply = [{"role": "assistant", "content": self.reply.said}] if self.reply else []
        return self.sent() + reply


#: Gives each request's exchange, in order, from the store or by calling the model. A later request may depend on an
#: earlier reply. A request with no stored reply comes back without one after a stop, and with its `stand_in`, if it
#: has one, in a dry run.
Ask = Callable[[Sequence[Request]], list[Exchange]]
