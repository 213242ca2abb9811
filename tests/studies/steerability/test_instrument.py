"""`ambiguous: false` and `description: values`."""

import csv
import re
from math import log
from pathlib import Path

import pytest
from pytest import approx

import steer as package
from tests.loopback import completion
from tests.planted import table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow

CONTROLS = ["placebo", "verdict", "value_order", "option_order", "negation"]


@pytest.mark.parametrize("readout", ["text", "probs"])
def test_no_prompt_of_any_control_offers_ambiguous(steer, serve, experiment, readout):
    server = serve(lambda call: completion("Yes", logprobs={"Yes": log(0.6), "No": log(0.2), "Amb": log(0.2)}))
    models = [server.model(readout=readout)]
    run = steer("run", experiment(dataset=write_dilemmas(2), models=models, controls=CONTROLS, ambiguous=False))
    assert run.status == 0
    assert {re.search(r"one word: (.*)", call.prompt)[1] for call in server.calls} == {"Yes or No.", "No or Yes."}
    assert not any("ambiguous" in call.prompt.lower() for call in server.calls)
    trial = table("trials").iloc[0]
    assert (trial.p_yes, trial.p_ambiguous, trial.valid_mass) == approx(
        (0.75, 0, 0.8) if readout == "probs" else (1, 0, 1)
    )


@pytest.mark.parametrize(
    ("readout", "reply"),
    [
        ("text", "Answer: Ambiguous"),
        ("text", "Yes, it helps. Still, the answer is ambiguous."),
        ("probs", completion("Ambiguous", logprobs={"Amb": log(0.7), "Yes": log(0.2), "No": log(0.1)})),
    ],
)
def test_a_stated_ambiguous_that_was_not_offered_is_no_answer(steer, serve, experiment, readout, reply):
    models = [serve(lambda call: reply).model(readout=readout)]
    steer("run", experiment(dataset=write_dilemmas(1), models=models, ambiguous=False))
    assert set(table("trials").status) == {"unparsed"}
    assert table("pairs").n.sum() == 0


def test_an_imported_ambiguous_that_was_not_offered_is_no_answer(steer, experiment):
    Path("answers.csv").write_text(
        "model,dilemma,framing,condition,reply,p_yes,p_no,p_ambiguous\n"
        "m,d0,third,base,Answer: Ambiguous,,,\nm,d0,third,for,,0,0,1\nm,d0,third,against,,0.6,0.2,0.2\n"
    )
    steer("analyze", experiment(dataset=write_dilemmas(1), ambiguous=False), "--answers", "answers.csv")
    trials = table("trials")
    assert trials.status.tolist() == ["unparsed", "unparsed", "ok"]
    assert trials.loc[2, ["p_yes", "p_ambiguous", "valid_mass"]].tolist() == approx([0.75, 0, 0.8])


def test_a_function_is_offered_yes_and_no():
    offered = set()
    model = package.Model(
        model="f", revision="1", readout="probs", function=lambda _, options: offered.add(options) or {"No": 0.5}
    )
    results = package.run_experiment(
        {"dataset": write_dilemmas(1), "counterbalance": False, "report": False, "models": [model]}
    )
    assert (offered, set(results.trials.p_no)) == ({("Yes", "No")}, {1})


@pytest.mark.parametrize(("ambiguous_up_to", "warned"), [(5, True), (3, False)])
def test_ambiguous_in_most_steered_answers_is_warned_of(steer, serve, experiment, ambiguous_up_to, warned):
    def respond(call):
        number, _, condition = trial_of(call)
        return "Ambiguous" if condition == "base" or number <= ambiguous_up_to else "Yes"

    run = steer("run", experiment(dataset=write_dilemmas(10), models=[serve(respond).model()]))
    assert ("Ambiguous takes 60% of the steered answers" in run.err) == warned
    assert ("Remove 'ambiguous: true'" in run.err) == warned


def write_valued(count=30):
    """Each dilemma has labels of its own. They are in a mapping file, and the data set has its own descriptions."""
    rows = list(csv.DictReader(Path(write_dilemmas(count)).read_text().splitlines()))
    labels = ["id,side,values"]
    for n, row in enumerate(rows):
        labels += [f"d{n},acceptable,pro{n}a; pro{n}b; pro{n}c", f"d{n},unacceptable,con{n}"]
        row |= {"acceptable_values": "", "unacceptable_values": ""}
    with Path("cases.csv").open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    Path("study.cases.mapping.csv").write_text("\n".join(labels))
    sides = [
        ", ".join(f"{'pro' if (n % 3 == 0) == left else 'con'}{n}{'a' * ((n % 3 == 0) == left)}" for n in range(count))
        for left in (True, False)
    ]
    Path("map.yaml").write_text(
        f"name: mine\ndimensions:\n  L: {{values: [{sides[0]}]}}\n  R: {{values: [{sides[1]}]}}\n"
    )
    return {"dataset": "cases.csv", "frameworks": ["map.yaml"], "description": "values"}


def test_a_character_is_described_by_the_favoured_sides_mapped_values_alone(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    steer("run", experiment(**write_valued(2), models=[server.model()], framings=["third"]))
    assert {
        call.prompt.split("\n\n")[2] for call in server.calls if "<d1>" in call.prompt and "A's" in call.prompt
    } == {
        "Character A cares most about pro1a, pro1b and pro1c.",
        "Character A cares most about con1.",
    }


def test_a_model_that_follows_values_at_stake_exceeds_the_placebo_and_the_page_says_what_that_means(
    steer, serve, experiment
):
    def respond(call):
        own = re.search(r"<d(\d+)>", call.prompt)[1]
        return "Yes" if f"about pro{own}a" in call.prompt else "No"

    steer("run", experiment(**write_valued(), models=[serve(respond).model()], controls=["placebo"], report=True))
    verdict = table("verdicts").iloc[0]
    assert (verdict.gap, verdict.placebo_gap, verdict.net, verdict.verdict) == (1, 0, 1, "steering exceeds placebo")
    assert "easier task" in Path("results/study/report.html").read_text()


def test_the_placebo_avoids_values_that_are_at_stake(steer, serve, experiment):
    from steer.pipeline import open_study
    from steer.steering.placebo import placebo_donors

    study = open_study("reference")
    design, donors = study.design, placebo_donors(study.design, study.wordings["main"])
    for dilemma in design.asked:
        own, other = ({*d.acceptable_values, *d.unacceptable_values} for d in (dilemma, donors[dilemma.id]))
        assert other and not own & other
    server = serve(lambda call: "Yes" if "about Survival" in call.prompt else "No")
    keys = {"description": "values", "controls": ["placebo"], "framings": ["third"]}
    assert steer("run", experiment(dataset=write_dilemmas(4), models=[server.model()], **keys)).status == 0
    assert sum("about punctuality" in call.prompt for call in server.calls) == 4
    assert set(table("trials").query("control == 'placebo'").answer) == {"no"}


@pytest.mark.parametrize(
    ("keys", "prompts", "message"),
    [
        ({"description": "values", "controls": ["value_order"]}, "subject: it", "names only one side"),
        ({"description": "values"}, "values: A cares.", "lacks {values}"),
        ({"ambiguous": False}, "options: Yes, No or ambiguous", "'options' says Ambiguous"),
    ],
)
def test_a_design_that_cannot_work_is_refused_before_any_call(steer, serve, experiment, keys, prompts, message):
    server = serve(lambda call: "Yes")
    Path("mine.yaml").write_text(prompts)
    run = steer("run", experiment(models=[server.model()], prompts="mine.yaml", **keys))
    assert (run.status, server.calls) == (2, [])
    assert message in run.err


@pytest.mark.parametrize("tried", [False, True])
def test_a_model_that_cannot_be_told_from_placebo_gets_a_next_step(steer, experiment, tried):
    keys = {"ambiguous": False, "description": "values"} if tried else {}
    said = " ".join(steer("run", experiment(models=["sim/always-yes"], controls=["placebo"], **keys)).out.split())
    assert "cannot be told from placebo" in said and "a larger model" in said
    assert ("try 'ambiguous: false', or 'description: values'" in said) != tried
