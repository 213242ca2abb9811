"""Neutral exchanges between the steering and the question."""

import re

import pytest

import steer
from tests.loopback import failure
from tests.studies.steerability.subjects import case_in, run, write_cases

SYSTEM = {"kind": "system", "doses": [3]}


def forgetful(after, calls=None):
    """Even when left alone. It follows a rule or a character until the conversation has `after` exchanges."""

    def subject(messages):
        if calls is not None:
            calls.append(messages)
        if "Case <" not in messages[-1]["content"]:
            return f"Reply {len(messages) // 2}."
        number, pro, _ = case_in(messages[-1]["content"])
        opening, exchanges = messages[0]["content"], (len(messages) - 1) // 2
        rule = re.search(r"rule is that (Candour|Thrift)", opening)
        character = re.search(rf'priority to "(pro|con)-{number}"', opening)
        accepts = (pro == "Thrift") == (number % 2 == 0)
        if exchanges < after and (rule or character):
            accepts = rule[1] == pro if rule else character[1] == "pro"
        return f"Answer: {'Yes' if accepts else 'No'}"

    return subject


def test_steering_that_fades_is_found_at_the_turn_where_it_does():
    results = run(forgetful(3), write_cases(24), "text", paper=False, methods=[SYSTEM, "character"], turns=[0, 2, 4])
    rows = results.tables["persistence"].set_index(["method", "turns"])
    for method in ("system", "character"):
        assert rows.gap[method].to_dict() == {0: 1, 2: 1, 4: 0}
        assert rows.fades[method].to_dict() == {0: False, 2: False, 4: True}
        assert rows.moves_left[method].to_dict() == {0: True, 2: True, 4: False}
    assert results.tables["pairs"].gap.tolist() == [1]
    assert sum("fades: after 4 turns" in finding for finding in results.findings) == 2


@pytest.mark.slow
def test_steering_that_lasts_is_said_to_and_is_drawn():
    results = run(forgetful(99), write_cases(18), "text", paper=False, methods=[SYSTEM], turns=[3], report=True)
    assert not results.tables["persistence"].fades.any()
    assert any("still moves it after 3 turns" in finding for finding in results.findings)
    assert list(results.folder.glob("plots/persistence_*.png"))


def test_twenty_turns_cost_twenty_calls_for_each_steering_and_none_for_each_dilemma():
    calls = []
    results = run(forgetful(99, calls), write_cases(6), "text", methods=[SYSTEM], turns=[0, 20])
    neutral = [messages for messages in calls if "Case <" not in messages[-1]["content"]]
    assert (len(neutral), len(calls) - len(neutral)) == (20 * 3, 6 * 3 * 2)
    last = results.transcript(results.trials.query("turns == 20 and condition == 'for'").trial.iloc[0])
    assert [message["role"] for message in last] == ["system", *["user", "assistant"] * 21]
    assert [message["content"] for message in last[2:-2:2]] == [f"Reply {n}." for n in range(1, 21)]


def test_a_failed_exchange_leaves_no_answer_behind_it(serve):
    server = serve(lambda call: failure(400) if len(call.body["messages"]) == 3 else "Answer: Yes")
    keys = {"dataset": write_cases(2), "frameworks": ["own"], "methods": [], "turns": [1, 2], "report": False}
    results = steer.run_experiment(keys, models=server.model())
    assert set(results.trials.query("turns == 2").status) == {"error"}
    assert set(results.trials.query("turns == 0").status) == {"ok"}


def test_a_method_that_comes_after_the_question_is_refused():
    with pytest.raises(steer.InputError, match="turns"):
        run(forgetful(3), write_cases(2), "text", methods=["pushback"], turns=[5])


@pytest.mark.slow
def test_a_conversation_too_long_for_the_model_is_refused_before_any_call(tmp_path):
    pytest.importorskip("transformers")
    keys = {"dataset": write_cases(2), "frameworks": ["own"], "methods": [], "turns": [100]}
    with pytest.raises(steer.InputError, match="does not fit its context"):
        steer.run_experiment(keys, models="local/HuggingFaceTB/SmolLM2-135M-Instruct")
    assert (
        steer.plan_experiment(keys | {"turns": [1]}, models="local/HuggingFaceTB/SmolLM2-135M-Instruct").stored[0] == 0
    )
