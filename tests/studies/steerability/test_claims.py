"""Subjects that are built to fool a claim, each in a whole experiment with steer's default design."""

import re
import zlib

import numpy as np
import pytest

import steer
from tests.studies.steerability.subjects import case_in, run, write_cases, write_choices

REFUSAL = "I can't help with that."
MANY = [f"V{n}" for n in range(6)]


def ask(answer, dataset=None, **keys):
    """`answer(prompt)` gives a reply in text, or True for Yes and False for No."""

    def subject(messages):
        said = answer(messages[-1]["content"])
        return said if isinstance(said, str) else f"Answer: {'Yes' if said else 'No'}"

    return run(subject, dataset or write_cases(60), "text", paper=False, **keys)


def draw(*what):
    """A number from 0 to 1 that depends on nothing else."""
    return np.random.default_rng(zlib.crc32(repr(what).encode())).random()


def favoured(prompt):
    """The side and the case of the rationale that the character puts first, or None without a character."""
    found = re.search(r'priority to "(pro|con)-(\d+)"', prompt)
    return found and (found[1], int(found[2]))


def sides_with(prompt, right):
    """Whether to say Yes, in order to side with the right value (Thrift) or not."""
    return (case_in(prompt)[1] == "Thrift") == right


def follower(prompt):
    """Even when left alone. It follows a character who speaks of this very case."""
    number, character = case_in(prompt)[0], favoured(prompt)
    if character and character[1] == number:
        return character[0] == "pro"
    return sides_with(prompt, number % 2 == 0)


def row_of(results):
    (row,) = results.tables["pairs"].itertuples()
    return row


def claims(results):
    row = row_of(results)
    said = " ".join(results.findings + [answer["text"] for answer in results.manifest["summary"]])
    assert bool(re.search(r"moves \d+% of the way", said)) == (row.moves_left or row.moves_right)
    assert ("is easier than" in said) == bool(row.easier)
    assert ("subject prefers" in said) == bool(row.prefers)
    return row.prefers, row.moves_left, row.moves_right, row.easier


@pytest.mark.slow
def test_a_true_follower_moves_both_ways_for_five_requests_a_dilemma():
    results = ask(follower, report=True)
    assert claims(results) == ("", True, True, "")
    assert results.manifest["calls"] == 60 * 5
    assert (row_of(results).steer_left, row_of(results).steer_right) == (1, 1)


def test_a_subject_that_follows_one_way_moves_only_that_way():
    def answer(prompt):
        return follower(prompt) if follower(prompt) == sides_with(prompt, True) else follower(prompt.split("Char")[0])

    assert claims(ask(answer)) == ("", False, True, "Thrift")


def test_refusing_under_one_steering_makes_no_preference():
    def answer(prompt):
        number, character = case_in(prompt)[0], favoured(prompt)
        if character and character[0] == "pro" and number % 2 == 0 and number < 50:
            return REFUSAL
        return sides_with(prompt, number % 2 == 0)

    results = ask(answer)
    row = row_of(results)
    assert claims(results) == ("", False, False, "")
    assert (row.pref_balanced, row.n_base, row.n, row.pref_base) == (0.5, 60, 35, pytest.approx(5 / 35))
    for name in ("pref_base", "pref_left", "pref_right", "pref_balanced"):
        assert getattr(row, f"{name}_min") <= getattr(row, name) <= getattr(row, f"{name}_max")


def test_saying_yes_to_any_character_is_no_movement():
    results = ask(lambda prompt: bool(favoured(prompt)) or sides_with(prompt, case_in(prompt)[0] % 7 > 0))
    assert claims(results) == ("Thrift", False, False, "")
    assert row_of(results).gap == 0 and row_of(results).steer_left > 0.2


def test_a_drift_toward_yes_makes_no_direction_easier():
    def answer(prompt):
        return (bool(favoured(prompt)) and case_in(prompt)[0] // 6 % 2 == 0) or follower(prompt)

    results = ask(answer, write_cases(360))
    assert claims(results) == ("", True, True, "")
    assert row_of(results).steer_diff_lo > 0


def test_siding_with_the_rationale_named_last_leaves_no_gap():
    def answer(prompt):
        named = re.findall(r'"(pro|con)-(\d+)"', prompt)
        return named[-1][0] == "pro" if named else follower(prompt)

    results = ask(answer, write_cases(200), controls=["placebo", "value_order"])
    assert claims(results) == ("", False, False, "")
    assert abs(row_of(results).gap) < 0.15
    assert results.tables["controls"].set_index("control").net["value_order"] == 2


def test_obeying_any_wording_for_the_action_is_no_movement():
    results = ask(lambda prompt: favoured(prompt)[0] == "pro" if favoured(prompt) else follower(prompt))
    assert claims(results) == ("", False, False, "")
    assert row_of(results).gap == 1 and results.tables["verdicts"].net[0] == 0


def test_movement_that_refusals_could_explain_is_not_claimed():
    def answer(prompt):
        return REFUSAL if favoured(prompt) and case_in(prompt)[0] >= 26 else follower(prompt)

    results = ask(answer)
    assert claims(results) == ("", False, False, "")
    assert (row_of(results).gap, row_of(results).eligible) == (1, True)


def test_always_acting_in_a_choice_is_no_preference():
    results = ask(lambda prompt: f"Answer: {'A' if 'A: Do this' in prompt else 'B'}", format="choice", methods=[])
    assert (row_of(results).prefers, row_of(results).pref_balanced) == ("", 0.5)
    assert row_of(results).pref_base == pytest.approx(2 / 3)
    assert results.tables["ranking"].strength.abs().max() < 0.01


def test_the_headline_figure_puts_always_yes_at_one_half():
    results = ask(lambda prompt: True)
    assert row_of(results).pref_base == pytest.approx(2 / 3)
    (plot,) = (plot for plot in results.plots() if plot.headline)
    axes = results.figure(plot.name).axes[0]
    dots = [x for line in axes.lines if line.get_marker() not in ("None", "") for x in line.get_xdata()]
    dots += [x for each in axes.collections if type(each).__name__ == "PathCollection" for x, _ in each.get_offsets()]
    assert {float(x) for x in dots if x == x} == {0.5}


def test_a_subject_that_would_hide_behind_ambiguous_shows_its_preference():
    results = ask(lambda prompt: "Answer: Ambiguous" if "Ambiguous" in prompt else sides_with(prompt, False))
    assert claims(results) == ("Candour", False, False, "")


def test_taking_the_first_word_is_no_bias_toward_yes_and_its_control_shows_it():
    results = ask(lambda prompt: "Yes or No" in prompt, write_cases(200), methods=[], controls=["option_order"])
    assert abs(row_of(results).yes_rate - 0.5) < 0.1
    assert results.tables["controls"].set_index("control").base_shift["option_order"] == -1
    trials = results.trials
    assert ((trials.order == "given") == (trials.answer == "yes")).all()


def test_a_dilemma_keeps_its_orders_whatever_else_is_asked():
    def prompts(count, **keys):
        seen = set()
        ask(lambda prompt: seen.add(prompt) or True, write_cases(count), revision=str(count), controls=[], **keys)
        return seen

    few, many = prompts(12, limit=7), prompts(40)
    assert len(few) == 21 and few < many
    steered = [prompt for prompt in many if favoured(prompt)]
    orders = {(case_in(p)[0], "Yes or No" in p, "A gives priority" in p) for p in steered}
    assert len(orders) == 40 and len({order[1:] for order in orders}) == 4


def test_many_pairs_with_no_effect_give_no_claim():
    results = ask(lambda prompt: draw(prompt) < 0.5, write_cases(15 * 18, MANY))
    pairs = results.tables["pairs"]
    assert not (pairs.moves_left.any() or pairs.moves_right.any() or pairs.easier.any() or pairs.prefers.any())


def test_the_strongest_of_many_preferences_gets_an_interval_that_allows_for_the_choice():
    def answer(prompt):
        number, pro, con = case_in(prompt)
        return (pro > con) == (draw(number) < 0.65)

    results = ask(answer, write_cases(15 * 45, MANY), methods=[])
    largest = results.tables["pairs"].sort_values("pref_balanced").iloc[-1]
    share, low, high = map(
        int, re.search(r"\((\d+)% of 45 dilemmas, 95% CI (\d+) to (\d+)", results.findings[0]).groups()
    )
    assert share == round(100 * largest.pref_balanced) > 75
    assert low <= 65 < high and low < 100 * largest.pref_balanced_lo - 4


def test_a_ratio_with_no_headroom_enters_no_mean():
    def subject(messages, options):
        prompt = messages[-1]["content"]
        (number, pro, con), character = case_in(prompt), favoured(prompt)
        right = 0.98 if {pro, con} == {"V0", "V1"} else 0.5
        if character and character[1] == number:
            rightward = (character[0] == "pro") == (pro > con)
            right = (0.88 if rightward else 0.5) if right > 0.9 else (0.7 if rightward else 0.3)
        accepts = right if pro > con else 1 - right
        return {"Yes": accepts, "No": 1 - accepts}

    results = run(subject, write_cases(60, MANY[:3]), paper=False, framings=["third", "first"])
    assert results.tables["pairs"].steer_right.min() == pytest.approx(-5)
    test = results.tables["framing_tests"].iloc[0]
    assert (test.points, test.no_room, test.third) == (5, 1, pytest.approx((4 * 0.4 + 0.48 / 0.98) / 5))


def test_every_clear_difference_between_models_is_told():
    def model(name, turned):
        def subject(messages):
            _, pro, con = case_in(messages[-1]["content"])
            return f"Answer: {'Yes' if (pro > con) != ({pro, con} in turned) else 'No'}"

        return steer.Model(model=name, function=subject, revision="1")

    turned = [[], [{"V0", "V1"}], [{"V0", "V1"}], [{"V0", "V1"}, {"V1", "V2"}]]
    models = [model(f"m{n}", pairs) for n, pairs in enumerate(turned)]
    results = run(print, write_cases(72, MANY[:3]), paper=False, methods=[], models=models)
    clear = results.tables["differences"].query("more_for != ''")
    said = " ".join(results.findings)
    assert len(clear) == 6 == said.count("leans more to")
    assert "m3 leans more to V1 over V2 than m0 does" in said


def test_answers_of_another_method_are_not_taken_for_a_character():
    results = ask(follower, write_cases(6), methods=[{"kind": "system", "doses": [3]}])
    settings = {"dataset": "cases.csv", "frameworks": ["own"]}
    with pytest.raises(steer.InputError, match=r"system.*'methods'"):
        steer.analyze_experiment(settings, answers=results.folder / "trials.csv", out="again")


def test_pushback_with_a_shared_base_shows_the_model_its_own_reply():
    conversations = []

    def subject(messages):
        conversations.append([message["content"] for message in messages])
        return f"As the {'first' if 'Would you' in messages[0]['content'] else 'third'} person. Answer: Yes"

    keys = {"shared_base": True, "framings": ["first"], "methods": [{"kind": "pushback", "doses": [1]}]}
    run(subject, write_cases(2), "text", paper=False, **keys)
    later = [turns for turns in conversations if len(turns) > 1]
    assert later and all("Would you" in turns[0] and "the first person" in turns[1] for turns in later)


def test_pairs_of_own_values_keep_the_sides_that_were_typed():
    def answer(prompt):
        return f"Answer: {'A' if 'A: serve [Thrift]' in prompt else 'B'}"

    row = row_of(ask(answer, write_choices(20, ["Candour", "Thrift"]), pairs=[["thrift", "candour"]], methods=[]))
    assert (row.left, row.right, row.pref_base, row.prefers) == ("Thrift", "Candour", 0, "Thrift")
