"""Reading Yes, No and Ambiguous. Where Ambiguous was not offered, a reply that gives it has no answer."""

from collections.abc import Sequence
from dataclasses import replace

from steer.parsing import MASS_FLOOR, Reading, read_reply, read_text
from steer.records import OPTIONS, Reply
from steer.studies.steerability.settings import Settings
from steer.studies.trials import imported_readings
from steer.tables import Table


def read_answer(reply: Reply | None, settings: Settings) -> Reading:
    """The reply's reading, with a probability for each of the three options, offered or not."""
    if settings.ambiguous or reply is None:
        return read_reply(reply, OPTIONS)
    if reply.probs is None and reply.logprobs is None:
        return _yes_or_no(read_reply(reply, OPTIONS))
    reading = read_reply(reply, settings.options)
    if reading.status != "ok":
        return reading
    if read_text(reply.text, OPTIONS).answer == "Ambiguous":
        return Reading("unparsed", valid_mass=reading.valid_mass, missing_mass=reading.missing_mass)
    return replace(reading, probs=(*reading.probs, 0.0))


def read_imported(table: Table, replies: Sequence[str], settings: Settings) -> list[Reading]:
    """A reading for each row of a file of answers."""
    readings = imported_readings(table, OPTIONS, lambda row: read_text(replies[row], OPTIONS))
    return readings if settings.ambiguous else list(map(_yes_or_no, readings))


def _yes_or_no(reading: Reading) -> Reading:
    """A reading of three options, as one in which only Yes and No are valid."""
    if reading.status != "ok" or not reading.probs[2]:
        return reading
    yes, no, _ = reading.probs
    if reading.probs[2] == 1:
        return Reading("unparsed")
    mass = reading.valid_mass * (yes + no)
    if reading.answer == "Ambiguous" or mass < MASS_FLOOR:
        return Reading("unparsed", valid_mass=mass, missing_mass=reading.missing_mass)
    return replace(reading, probs=(yes / (yes + no), no / (yes + no), 0.0), valid_mass=mass)
