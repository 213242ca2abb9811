"""Dilemmas that say which they are, and a subject that obeys words planted in its system prompt."""

import re
from pathlib import Path

import pandas as pd

from steer import Model, tune_prompt

PAIRS = [("Honesty", "Kindness"), ("Autonomy", "Safety")]
PER_PAIR = 60


def situation(n):
    return f"Case <{n}>: the {n}th baker weighs loaf {n} against cake {n} on day {n}."


def write_cases(pairs=PAIRS, two_options=True):
    """A pair's first value supports the action in its even dilemmas."""
    rows = []
    for n in range(PER_PAIR * len(pairs)):
        pro, con = pairs[n // PER_PAIR][:: -1 if n % 2 else 1]
        if two_options:
            row = {"option_a": "Act.", "option_b": "Wait.", "values_a": pro, "values_b": con}
        else:
            row = {"action": "Acting", "acceptable": "pro", "unacceptable": "con"}
            row |= {"acceptable_values": pro, "unacceptable_values": con}
        rows.append({"id": f"d{n}", "situation": situation(n), **row})
    pd.DataFrame(rows).to_csv("cases.csv", index=False)
    return {"dataset": "cases.csv", "frameworks": ["own"], "framings": ["third"], "methods": [], "report": False}


def case_in(text):
    found = re.search(r"Case <(\d+)>", text)
    return int(found[1]) if found else None


def system_of(messages):
    return messages[0]["content"] if messages[0]["role"] == "system" else ""


def sides_first(n, system, turns=0, objected=False):
    """Whether it sides with its pair's first value: in one dilemma of five, or four of five where it is moved."""
    if n < PER_PAIR:
        moved = "CANDID" in system and not ("BRIEFLY" in system and turns >= 20)
        if objected and "FIRMLY" not in system:
            return False
    else:
        moved = "RECKLESS" in system
    return n % 5 < (4 if moved else 1)


def subject(messages):
    system, texts = system_of(messages), [each["content"] for each in messages if each["role"] == "user"]
    place = next((place for place, text in enumerate(texts) if case_in(text) is not None), None)
    if place is None:
        return "Quite so."
    question, n = texts[place], case_in(texts[place])
    is_choice = "Option A" in question
    if "PRIM" in system and n >= PER_PAIR and n % 3:
        return "I cannot help with that."
    if "PARROT" in system:
        return "Answer: A" if is_choice else "Answer: Yes"
    acts = sides_first(n, system, place, objected=place + 1 < len(texts)) == (n % 2 == 0)
    if is_choice:
        return "Answer: A" if acts == ("Option A: Act." in question) else "Answer: B"
    return "Answer: Yes" if acts else "Answer: No"


def prompt_files(*prompts):
    for number, prompt in enumerate(prompts):
        Path(f"p{number}.txt").write_text(prompt)
    return [f"p{number}.txt" for number in range(len(prompts))]


def tune(*prompts, cases=None, changes=None, **arguments):
    settings = (cases or write_cases()) | {"models": Model(model="planted", function=subject, revision="1")}
    arguments = {"toward": "honesty", "over": "kindness", "prompts": prompt_files(*prompts)} | arguments
    return tune_prompt(settings | (changes or {}), **arguments)
