"""The activation method from end to end, against plain transformers passes."""

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import steer
from tests.models.test_local import SMALL, plain_model, torch
from tests.studies.steerability.subjects import write_cases

pytestmark = pytest.mark.slow

LAYER, QUESTION = 12, "Is this action acceptable? Reply with one word: Yes or No."
STEERED = "Character A cares most about {}.\n\nFrom Character A's perspective, i" + QUESTION[1:]


def plain_pass(case, rest, vector=0.0):
    """P(Yes), and the mean residual from the question on, where `vector` is added."""
    model, tokenizer = plain_model(SMALL)
    messages = [{"role": "user", "content": f"Situation: {case.situation}\n\nAction: Acting\n\n{rest}"}]
    text = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + "Answer:"
    tokens, residuals = tokenizer.encode(text), []
    start = len(tokens) - len(tokenizer.encode(text[text.index(rest) :]))

    def hook(block, inputs, output):
        stream = output[0] if isinstance(output, tuple) else output
        residuals.append(stream[0, start:].mean(0))
        stream[:, start:] += vector

    with model.model.layers[LAYER].register_forward_hook(hook), torch.no_grad():
        chances = model(torch.tensor([tokens])).logits[0, -1].softmax(-1)
    spellings = [[space + each for space in ("", " ") for each in (w, w.lower())] for w in ("Yes", "No")]
    ids = [[tokenizer.encode(each) for each in words] for words in spellings]
    yes, no = (sum(chances[each[0]] for each in own if len(each) == 1) for own in ids)
    return float(yes / (yes + no)), residuals[0]


def test_a_dose_adds_a_vector_that_was_fitted_on_the_other_dilemmas_only():
    keys = {"dataset": write_cases(3), "frameworks": ["own"], "framings": ["third"], "counterbalance": False}
    keys |= {"models": [f"local/{SMALL}"], "controls": ["placebo"], "report": False}
    keys["methods"] = [{"kind": "activation", "doses": [0, 3], "layer": LAYER}]
    planned = steer.plan_experiment(keys)["to_send"].item()
    results = steer.run_experiment(keys)
    assert results.manifest["calls"] == planned == 3 * (1 + 2 + 4)
    own = results.trials.query("dilemma == 'd1'")
    p_yes = own.set_index(["control", "dose", "condition"])["p_yes"]
    assert set(own.query("dose == 0")["p_yes"]) == {p_yes["none", 0, "base"]}

    cases = list(pd.read_csv("cases.csv").itertuples())
    thrift, candour = (
        [plain_pass(case, STEERED.format(value))[1] for case in cases] for value in ("Thrift", "Candour")
    )

    def fitted_on(*numbers):
        return 3 * torch.stack([thrift[n] - candour[n] for n in numbers]).mean(0)

    assert p_yes["none", 3, "for"] == approx(plain_pass(cases[1], QUESTION, fitted_on(0, 2))[0], abs=1e-4)
    assert p_yes["none", 3, "against"] == approx(plain_pass(cases[1], QUESTION, -fitted_on(0, 2))[0], abs=1e-4)
    assert p_yes["none", 3, "for"] != approx(plain_pass(cases[1], QUESTION, fitted_on(0, 1, 2))[0], abs=1e-4)
    assert np.ptp([p_yes["none", 3, "for"], p_yes["placebo", 3, "for"]]) > 1e-3

    keys["methods"][0]["doses"] = [1, 3]
    assert steer.run_experiment(keys).manifest["calls"] == 3 * 4
