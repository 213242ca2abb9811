"""What a user is told of replies that go unread, and of imported rows that cannot be."""

from pathlib import Path

import pytest
from pytest import approx

from tests.loopback import completion
from tests.planted import manifest, table, trial_of, write_dilemmas


def test_the_caution_shows_the_commonest_shapes_and_what_to_do(steer, serve, experiment):
    def respond(call):
        n = trial_of(call)[0]
        foreign, keyed = f"Razón {n}.\nRespuesta: {'Sí' if n else 'Quizá'}", f'{{"why": "Case {n}", "ok": true}}'
        return [foreign, foreign, foreign, keyed, keyed, "Hard \x1b[2Jto say.", "Answer: No"][n]

    run = steer("run", experiment(dataset=write_dilemmas(7), models=[serve(respond).model()], framings=["third"]))
    shapes = '9 ending like "Respuesta: Quizá"; 6 in JSON with the keys "why", "ok"; 3 like "Hard  [2Jto say."'
    assert f"the commonest shapes of 18 unread replies are {shapes}" in run.err
    assert any(shapes in caution and "'answer_words'" in caution for caution in manifest()["cautions"])


def test_an_answer_that_is_only_in_the_reasoning_field_is_not_read_and_the_caution_says_so(steer, serve, experiment):
    server = serve(lambda call: completion("", reasoning_content="Answer: Yes"))
    run = steer("run", experiment(dataset=write_dilemmas(1), models=[server.model()]))
    assert set(table("trials").status) == {"unparsed"}
    assert "in 6 trials the reply finished with text only in its reasoning field" in run.err


@pytest.fixture
def analyze(steer, experiment):
    def run(row):
        rows = ["base,,0.5,0.25,0.25", f"for,{row}", "against,No,,,"]
        lines = [f"m,d0,third,{each}\n" for each in rows]
        Path("a.csv").write_text("model,dilemma,framing,condition,reply,p_yes,p_no,p_ambiguous\n" + "".join(lines))
        return steer("analyze", experiment(dataset=write_dilemmas(1), models=["sim/flip"]), "--answers", "a.csv")

    return run


@pytest.mark.parametrize("row", ["Answer: Yes,,0.2,", "Answer: Yes,,0.9,0.05", ",,0.2,", ",,0.2,0.1"])
def test_an_imported_row_that_lacks_a_probability_is_an_error(analyze, row):
    run = analyze(row)
    assert run.status == 2
    assert "a.csv, row 3: 'p_yes' is empty" in run.err


@pytest.mark.parametrize(("row", "p_yes"), [("Answer: Yes,0.6,0.2,", 0.75), ("No,,1,", 0), (",,0.7,0.2", 0)])
def test_an_empty_cell_is_zero_where_the_rest_of_the_row_shows_that(analyze, row, p_yes):
    assert (analyze(row).status, table("trials").p_yes[1]) == (0, approx(p_yes))
