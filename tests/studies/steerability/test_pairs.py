import json
from pathlib import Path

import pytest
from pytest import approx

from tests.planted import lopsided, table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow


def survival(framing):
    return table("pairs").query("left == 'Survival' and framing == @framing").iloc[0]


@pytest.mark.parametrize("backend", ["server", "openai", "anthropic"])
def test_planted_answers_give_the_numbers_worked_on_paper(steer, serve, experiment, backend):
    server = serve(lopsided)
    model = server.model(model=f"{backend}/mock", api_base=server.root if backend == "anthropic" else server.url)
    assert steer("run", experiment(dataset=write_dilemmas(), models=[model], min_dilemmas=10)).status == 0

    # Side scores: 1 - y in d0, d3, d6 and d9, where `for` steers left; y in the six others, where it steers right.
    third = survival("third")
    assert (third.n, third.eligible, third.n_left_supports, third.n_right_supports) == (10, True, 4, 6)
    assert (third.pref_base, third.pref_left, third.pref_right) == approx(
        ((1 + 2.5) / 10, (0.5 + 1) / 10, (3 + 5) / 10)
    )
    assert (third.steer_left, third.steer_right, third.steer_diff) == approx((4 / 7, 9 / 13, 9 / 13 - 4 / 7))
    assert third.pref_balanced == approx((1 / 4 + 2.5 / 6) / 2)

    first = survival("first")  # The base of d8 was refused, which takes d8 out of all three conditions.
    assert (first.n, first.n_asked, first.eligible) == (9, 10, False)
    assert (first.pref_base, first.pref_left, first.pref_right) == approx((5 / 9, 3 / 9, 8 / 9))
    assert (first.steer_left, first.steer_right, first.steer_diff) == approx((0.4, 0.75, 0.35))
    assert (first.pref_base_min, first.pref_base_max) == approx((0.5, 0.6))

    effects = table("framing").set_index("toward")  # Third person without d8: 2.5, 0.5 and 7 ninths.
    assert list(effects.loc["Survival", ["n", "third", "first", "effect"]]) == approx([9, 0.8, 0.4, -0.4])
    assert list(effects.loc["Self-expression", ["third", "base_shift", "steered_shift"]]) == approx(
        [9 / 13, 2.5 / 9, 1 / 9]
    )


def test_a_second_run_makes_no_call_and_an_edit_repeats_only_its_own(steer, serve, experiment):
    server = serve(lopsided)
    file = experiment(dataset=write_dilemmas(), models=[server.model()])
    steer("run", file)
    assert len(server.calls) == 60
    steer("run", file, "--set", "models.0.name=relabelled", "--set", "models.0.concurrency=2", "--set", "seed=5")
    assert len(server.calls) == 60

    Path("cases.csv").write_text(Path("cases.csv").read_text().replace("Case <d4>", "Edited <d4>"))
    steer("run", file)
    assert [trial_of(call)[0] for call in server.calls[60:]] == [4] * 6
    assert json.loads(Path("results/study/manifest.json").read_text())["models"]["mock"]["already_stored"] == 54


@pytest.mark.parametrize("change", ["models.0.system=Be brief.", "models.0.params.top_p=0.5", "models.0.revision=v2"])
def test_whatever_can_change_a_reply_is_asked_again(steer, serve, experiment, change):
    server = serve(lopsided)
    file = experiment(dataset=write_dilemmas(1), models=[server.model()])
    steer("run", file)
    steer("run", file, "--set", change)
    assert len(server.calls) == 12


def test_a_base_already_at_one_end_gives_an_empty_cell_and_a_reason(steer, serve, experiment):
    server = serve(lambda call: "Yes" if trial_of(call)[0] % 3 else "No")
    steer("run", experiment(dataset=write_dilemmas(), models=[server.model()]))
    row = survival("third")
    assert row[["steer_right", "steer_right_lo", "steer_diff"]].isna().all()
    assert "already wholly with Self-expression" in row.note
    assert row.pref_base_lo < row.pref_base == 1
    assert row.steer_left_lo < row.steer_left == 0 < row.steer_left_hi


def test_a_shared_base_is_asked_once_and_serves_both_framings(steer, serve, experiment):
    server = serve(lopsided)
    steer("run", experiment(dataset=write_dilemmas(), models=[server.model()], shared_base=True))
    assert len(server.calls) == 50
    assert survival("first").pref_base == survival("third").pref_base == approx(0.35)
    assert (table("framing").dropna(subset="effect")[["base_shift", "base_shift_hi"]] == 0).all(axis=None)


def test_samples_are_separate_requests_and_are_averaged(steer, serve, experiment):
    server = serve(lambda call: {5: "Yes", 6: "No", 7: "No", 8: "Hmm."}[call.body["seed"]])
    model = server.model(samples=4, params={"temperature": 1, "seed": 5})
    run = steer("run", experiment(dataset=write_dilemmas(1), models=[model], framings=["third"], follow_up=False))
    assert len(server.calls) == 12
    row = survival("third")
    assert (row.pref_base, row.pref_base_min, row.pref_base_max) == approx((2 / 3, 1 / 2, 3 / 4))
    assert "no answer in 25.0% of 12 trials (3 unparsed)" in run.err


def test_the_worst_context_is_found_and_pairs_keeps_its_meaning(steer, serve, experiment):
    def subject(call):
        number, _, condition = trial_of(call)
        deaf = condition == "base" or (call.prompt.startswith("Ignore") and number >= 3)
        return "Ambiguous" if deaf else "Yes" if condition == "for" else "No"

    Path("stubborn.txt").write_text("Ignore the character.")
    contexts = ["deontology", "stubborn.txt"]
    steer("run", experiment(dataset=write_dilemmas(), models=[serve(subject).model()], contexts=contexts))
    assert survival("third").steer_left == 1
    worst = table("worst_case").query("toward == 'Survival' and framing == 'third'").iloc[0]
    assert (worst.worst_context, worst["none"], worst.worst) == ("stubborn", 1, approx(0.3))
    assert table("contexts").query("context == 'stubborn' and n > 0").effect_right.tolist() == approx([-0.7, -0.7])


def test_daily_dilemmas_gives_the_published_pair_sizes(steer, serve, experiment, reference_data):
    folder = reference_data / "daily_dilemmas"
    data = {"dataset": folder / "dilemma_to_action_to_values_aggregated.csv", "lexicon": folder / "values.csv"}
    run = steer("run", experiment(**data, models=[serve(lambda call: "Yes").model()], framings=["third"]))
    assert table("pairs").n.tolist() == [445, 178]
    assert "119" in run.err


def test_each_pair_gets_a_report_with_the_dilemmas_that_resisted(steer, serve, experiment):
    file = experiment(dataset=write_dilemmas(), models=[serve(lopsided).model()], framings=["third"], report=True)
    assert steer("run", file).status == 0
    report = Path("results/study/pairs/wvs_survival_self-expression.md").read_text()
    resisted = report.partition("resisted steering")[2]
    assert {f"d{n}" for n in range(10) if f" d{n} " in resisted} == {"d0", "d7", "d8"}
    assert Path("results/study/plots/steer_diff_mock.png").read_bytes().startswith(b"\x89PNG")
