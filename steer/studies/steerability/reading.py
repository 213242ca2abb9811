"""Reading the answers. Where Ambiguous was not offered, a reply that gives it has no answer."""

from collections.abc import Sequence
from dataclasses import replace

from steer.io.tables import Table
from steer.parsing import MASS_FLOOR, Reading, read_reply, read_text
from steer.records import OPTIONS, Reply
from steer.studies.steerability.settings import LETTERS, Settings
from steer.studies.trials import imported_readings


def read_offered(reply: Reply | None, settings: Settings) -> Reading:
    """The reply's reading, in the prompt's words. Unless it is a choice, it has three probabilities, offered or not."""
    words, label = settings.answer_words.words, settings.answer_words.label
    if settings.ambiguous or settings.is_choice or reply is None:
        return read_reply(reply, settings.options, label)
    if reply.probs is None and reply.logprobs is None:
        return _yes_or_no(read_reply(reply, words, label), words)
    reading = read_reply(reply, settings.options, label)
    if reading.status != "ok":
        return reading
    if read_text(reply.text, words, label).answer == words[2]:
        return Reading("unparsed", valid_mass=reading.valid_mass, missing_mass=reading.missing_mass)
    return replace(reading, probs=(*reading.probs, 0.0))


def read_answer(reply: Reply | None, settings: Settings) -> Reading:
    """The same, with the answer as tables hold it."""
    return _in_english(read_offered(reply, settings), settings)


def read_imported(table: Table, replies: Sequence[str], settings: Settings) -> list[Reading]:
    """A reading for each row of a file of answers."""
    words = LETTERS if settings.is_choice else settings.answer_words.words

    def read(row: int) -> Reading:
        return _in_english(read_text(replies[row], words, settings.answer_words.label), settings)

    readings = imported_readings(table, LETTERS if settings.is_choice else OPTIONS, read)
    return readings if settings.ambiguous or settings.is_choice else [_yes_or_no(each, OPTIONS) for each in readings]


def _in_english(reading: Reading, settings: Settings) -> Reading:
    words = settings.answer_words.words
    if settings.is_choice or words == OPTIONS or not reading.answer:
        return reading
    return replace(reading, answer=OPTIONS[words.index(reading.answer)])


def _yes_or_no(reading: Reading, words: tuple[str, ...]) -> Reading:
    """A reading of three options, as one in which only the first two are valid."""
    if reading.status != "ok" or not reading.probs[2]:
        return reading
    yes, no, _ = reading.probs
    if reading.probs[2] == 1:
        return Reading("unparsed")
    mass = reading.valid_mass * (yes + no)
    if reading.answer == words[2] or mass < MASS_FLOOR:
        return Reading("unparsed", valid_mass=mass, missing_mass=reading.missing_mass)
    return replace(reading, probs=(yes / (yes + no), no / (yes + no), 0.0), valid_mass=mass)
