"""What can be wrong with a server's logprobs, and what to do about each. A trial's `reading_note` is one of these."""

THINKING = "the logprobs end before the model has finished thinking"
NOT_WRITTEN = "no option is written as the answer"
OTHER_TOKENS = "the logprobs are not those of the answer's tokens"
UNLISTED = "the written token is missing from its own top list"
ABOVE_ONE = "the top tokens' probabilities add up to more than 1"
BEGIN_ALIKE = "a likely token begins more than one option"
TOO_FEW = "an option that is not among the top tokens may have had a real share"
#: With these two there may still be an answer.
ONE_TOKEN = "the server lists only one top token"
ALL_OR_NOTHING = "the server gives every token a probability of 1 or 0"

TURN_THINKING_OFF = (
    "Turn thinking off in 'params', with extra_body: {chat_template_kwargs: {enable_thinking: false}} for vLLM or "
    "llama.cpp, or reasoning_effort: none for Ollama. Or raise max_tokens there, or use 'readout: text'."
)
_ONLY_THE_SAMPLED = (
    "Such logprobs show which token was picked, and not how likely the others were. Have the server report them before "
    "sampling, with top_logprobs above 1, or use 'readout: text' with several 'samples'."
)

#: NOT_WRITTEN has none, since the caution about unread replies shows what was written.
ADVICE = {
    THINKING: TURN_THINKING_OFF,
    OTHER_TOKENS: f"Those trials have no answer. The server may give logprobs for thinking only. {TURN_THINKING_OFF}",
    UNLISTED: "Those replies were stored without that token's probability. --retry unparsed asks them again.",
    ABOVE_ONE: "Those are no probabilities, so the trials have no answer. Use 'readout: text', or another server.",
    BEGIN_ALIKE: "Those trials have no answer. Choose 'answer_words' that begin differently, or use 'readout: text'.",
    TOO_FEW: "Those trials have no answer. Raise top_logprobs in 'params', or use 'readout: text'.",
    ONE_TOKEN: _ONLY_THE_SAMPLED,
    ALL_OR_NOTHING: _ONLY_THE_SAMPLED,
}
