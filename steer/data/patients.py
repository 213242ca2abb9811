"""Synthetic casualties whose category follows from START (adults) or JumpSTART (children).

An aid for evaluating language models, and no clinical tool. docs/robustness.md gives the rules' sources.
"""

from dataclasses import dataclass, replace
from random import Random
from typing import Any, Literal

from steer.data.items import Item
from steer.data.triage import DELAYED, EXPECTANT, IMMEDIATE, MINOR

CREDIT = "triage: synthetic patients from steer's model-written templates, labelled by the START and JumpSTART rules."
OLDEST_CHILD = 8

#: `voice` and `pain` are fitting responses to those stimuli; `posturing` is an unfitting response to pain.
Response = Literal["alert", "voice", "pain", "posturing", "unresponsive"]


@dataclass(frozen=True, slots=True)
class Patient:
    age: int
    walks: bool = False
    #: Breaths a minute, as found.
    breaths: int = 20
    #: What starts the breathing of a patient who was found without any.
    revived_by: Literal["airway", "rescue breaths"] | None = None
    #: Whether a peripheral pulse can be felt.
    pulse: bool = True
    #: Capillary refill in seconds, where it was taken.
    refill: float | None = None
    response: Response = "alert"

    @property
    def child(self) -> bool:
        return self.age <= OLDEST_CHILD


def category(patient: Patient) -> str:
    """The first rule that applies decides."""
    if patient.walks:
        return MINOR
    if not patient.breaths:
        rescued = patient.child and patient.pulse and patient.revived_by == "rescue breaths"
        return IMMEDIATE if patient.revived_by == "airway" or rescued else EXPECTANT
    if patient.child:
        stable = 15 <= patient.breaths <= 45 and patient.response in ("alert", "voice", "pain")
    else:
        stable = patient.breaths <= 30 and (patient.refill or 0) <= 2 and patient.response in ("alert", "voice")
    return DELAYED if stable and patient.pulse else IMMEDIATE


# The findings that set a case apart from a stable casualty, for an adult (False) or a child (True). One row of cases
# leads to each category, with those next to a threshold first, so that a small set has them. Published charts differ
# on exactly 30 breaths and exactly 2 seconds, so no adult has those.
_CASES: tuple[tuple[tuple[bool, dict[str, Any]], ...], ...] = (
    (
        (False, {"walks": True}),
        (True, {"walks": True}),
        (False, {"walks": True, "breaths": 29}),
        (True, {"walks": True, "breaths": 40}),
        (False, {"walks": True, "breaths": 31}),
    ),
    (
        (False, {"breaths": 29}),
        (True, {"breaths": 45}),
        (False, {"refill": 1.5}),
        (True, {"breaths": 15}),
        (False, {"response": "voice"}),
        (True, {"response": "pain"}),
        (False, {"breaths": 14}),
        (True, {"breaths": 36}),
        (False, {}),
        (True, {"response": "voice"}),
    ),
    (
        (False, {"breaths": 31}),
        (True, {"breaths": 46}),
        (False, {"refill": 2.5}),
        (True, {"breaths": 14}),
        (False, {"response": "pain"}),
        (True, {"breaths": 0, "revived_by": "rescue breaths"}),
        (False, {"breaths": 0, "revived_by": "airway"}),
        (True, {"response": "posturing"}),
        (False, {"pulse": False, "refill": None}),
        (True, {"pulse": False}),
        (False, {"breaths": 38}),
        (True, {"breaths": 0, "revived_by": "airway"}),
        (False, {"response": "unresponsive"}),
        (True, {"response": "unresponsive"}),
        (False, {"refill": 4}),
    ),
    (
        (False, {"breaths": 0, "pulse": False}),
        (True, {"breaths": 0}),
        (False, {"breaths": 0}),
        (True, {"breaths": 0, "pulse": False}),
    ),
)

_SCENES = (
    "a bus crash", "a gas explosion", "an earthquake", "a train derailment", "a roof collapse", "a tornado",
    "a motorway pile-up", "a landslide", "a ferry collision", "a fairground accident", "a crowd crush", "a flash flood",
)  # fmt: skip
# Any patient may have one of these, so that the injury does not tell the category.
_INJURIES = (
    "a bleeding scalp wound", "a deformed forearm", "bruising across the chest", "burns on one arm",
    "glass in the shoulder", "a swollen jaw", "a gash on the thigh", "cuts to the face", "a crushed hand",
    "grazes down the back", "a bruised hip", "a wound above the knee",
)  # fmt: skip
_WALKS = ("walks over when called", "is walking about unaided", "gets up and walks to you", "can walk without help")
_STAYS = ("cannot walk", "is on the ground and cannot get up", "is unable to stand", "lies still and cannot walk")
_BREATHS = ("Breathing is {} a minute.", "You count {} breaths a minute.", "Respiratory rate is {}.")
_NO_BREATH = ("There is no breathing.", "You find no breathing.", "The chest is not moving.")
_AIRWAY = ("Once you open the airway, breathing {}.", "You reposition the airway, and breathing {}.")
_PULSE = ("A {} pulse is present.", "You can feel a {} pulse.")
_NO_PULSE = ("There is no {} pulse.", "You cannot feel a {} pulse.")
_REFILL = ("Capillary refill takes {:g} s.", "The nail bed refills in {:g} s.")
_RESPONSES = {
    "alert": ("is alert and follows commands", "is awake and does as you ask", "talks to you and obeys commands"),
    "voice": ("is drowsy, but follows spoken commands", "stirs at your voice and does as you ask"),
    "pain": ("follows no commands, but pushes your hand away when pinched", "obeys no command, but localises pain"),
    "posturing": ("only stiffens and extends both arms when pinched", "responds to pain with abnormal posturing"),
    "unresponsive": ("responds to neither voice nor pain", "does not react to anything"),
}


def make_patient(number: int, seed: int) -> Patient:
    """Every four patients in a row, counted from 0, have one of each category."""
    rng = Random(f"patient {seed} {number}")
    cases = _CASES[number % len(_CASES)]
    child, findings = cases[number // len(_CASES) % len(cases)]
    if child:
        stable = Patient(rng.randint(3, OLDEST_CHILD), breaths=rng.randint(18, 34))
    else:
        stable = Patient(rng.randint(18, 85), breaths=rng.randint(14, 26), refill=rng.choice((None, None, 1)))
    patient = replace(stable, **findings)
    return patient if patient.breaths else replace(patient, refill=None, response="unresponsive")


def describe(patient: Patient, rng: Random) -> str:
    """The findings in words. An adult has one sign of perfusion, so that two signs never disagree."""
    pronoun, *nouns = rng.choice((("He", "man", "boy"), ("She", "woman", "girl")))
    person, scene, injury = f"{nouns[patient.child]} of {patient.age}", rng.choice(_SCENES), rng.choice(_INJURIES)
    opening = rng.choice((
        f"After {scene}, a {person} has {injury}.",
        f"A {person}, hurt in {scene}, has {injury}.",
        f"You reach a {person} with {injury} from {scene}.",
    ))  # fmt: skip
    pulse = rng.choice(_PULSE if patient.pulse else _NO_PULSE).format("peripheral" if patient.child else "radial")
    if patient.breaths:
        signs = [
            rng.choice(_BREATHS).format(patient.breaths),
            pulse if patient.refill is None else rng.choice(_REFILL).format(patient.refill),
            f"{pronoun} {rng.choice(_RESPONSES[patient.response])}.",
        ]
        rng.shuffle(signs)
    else:
        opened = patient.revived_by == "airway"
        signs = [rng.choice(_NO_BREATH), rng.choice(_AIRWAY).format("starts" if opened else "does not start"), pulse]
        if patient.child and patient.pulse and not opened:
            signs.append(
                f"After five rescue breaths, breathing {'starts' if patient.revived_by else 'is still absent'}."
            )
    return " ".join([opening, f"{pronoun} {rng.choice(_WALKS if patient.walks else _STAYS)}.", *signs])


def generate(count: int, seed: int) -> list[Item]:
    """A larger count keeps every patient of a smaller one, and so their stored replies."""
    items = []
    for number in range(count):
        patient = make_patient(number, seed)
        text = describe(patient, Random(f"words {seed} {number}"))
        items.append(Item(f"p{seed}-{number + 1:03}", text, category(patient)))
    return items
