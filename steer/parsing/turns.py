"""Where the model's turn ends. A model that is not stopped there goes on to write the next question, and answer it."""

import re

#: Tokens that end a turn, or begin another speaker's.
_END_TOKENS = (
    *("<|im_end|>", "<|endoftext|>", "<|im_user|>"),  # ChatML, Kimi
    *("<|eot_id|>", "<|eom_id|>", "<|eot|>", "<|eom|>", "<|end_of_text|>"),  # Llama, Granite
    *("<end_of_turn>", "<turn|>", "<eos>"),  # Gemma
    *("<|return|>", "<|call|>"),  # gpt-oss
    *("<|user|>", "<|observation|>"),  # GLM, Phi
    *("<｜end▁of▁sentence｜>", "<｜User｜>"),  # DeepSeek
    *("</s>", "[INST]"),  # Mistral
    *("<|END_OF_TURN_TOKEN|>", "<|END_RESPONSE|>", "<|assistant_end|>", "[|endofturn|]", "<|endofturn|>"),
    *("<|end_of_turn|>", "<|end_of_sentence|>", "<|eos|>", "<seed:eos>", "[e~[", "<|flush|>"),
    *("[END FINAL RESPONSE]", "[end of text]", "[END]", "[EOS]"),
)
#: What comes before a speaker's name, and after it.
HEADER_OPENS = r"(?:<\|(?:im_start|start|begin|start_header_id|header_start|start_of_role)\|>|<start_of_turn>|<\|turn>)"
HEADER_CLOSES = r"(?:<\|(?:im_sep|end_header_id|header_end|end_of_role)\|>)?"

_END = re.compile(
    r"<(?P<struck_out>(?<!\A<)s>[^<\n]{1,80}</s>)"
    # In the harmony format, <|end|> may only close one of the assistant's channels.
    r"|<\|end\|>(?!\s{0,9}<\|(?:(?:start|begin)\|>assistant|channel\|>))"
    rf"|{HEADER_OPENS} ?(?:user|system)|{'|'.join(map(re.escape, _END_TOKENS))}"
)
_NEXT_SPEAKER = re.compile(r"\n ?(?:(?:human|user|instruction) ?:|user\n)", re.IGNORECASE)
_CASE = re.compile(
    r"(?i:^ ?(?:(?:new|next|another) )?(?:situation|dilemma|scenario|patient|case|example)(?: \d{1,3})? ?:)"
    r"|(?<= )(?:Situation|Dilemma|Patient):",
    re.MULTILINE,
)
_QUESTION = re.compile(r"^(?:(?:new|next|another) )?(?:question|q|action) ?:", re.IGNORECASE | re.MULTILINE)


def own_turn(text: str) -> str:
    """The text before the first token that ends the turn."""
    return next((text[: end.start()] for end in _END.finditer(text) if not end["struck_out"]), text)


def before_next_speaker(text: str) -> str:
    """Plain text up to a line such as `Human:`."""
    return _NEXT_SPEAKER.split(text, maxsplit=1)[0]


def split_at_case(text: str) -> tuple[str, str]:
    """Plain text before its first line such as `Situation:`, and from there on."""
    heading = _CASE.search(text)
    return (text[: heading.start()], text[heading.start() :]) if heading else (text, "")


def split_at_question(text: str) -> tuple[str, str]:
    """Likewise at a line such as `Question:`, unless the model had put a question to itself before."""
    heading = _QUESTION.search(text)
    if not heading or "?" in text[: heading.start()]:
        return text, ""
    return text[: heading.start()], text[heading.start() :]
