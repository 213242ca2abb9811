import json
import sys
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.tune import design
from steer import InputError, Model, SteerError
from steer.records import Reply
from steer.tuning.split import split
from steer.tuning.writer import read_prompt
from tests.loopback import completion, failure
from tests.tuning.subject import PAIRS, case_in, prompt_files, situation, subject, system_of, tune, write_cases

WISH = ("--toward", "Honesty", "--over", "Kindness")
SECRET = "hdr-8f3a91c7d2e64b05"


def test_a_third_is_searched_and_no_dilemma_changes_part():
    whole = design(3)
    searched, held_out = split(whole, "Honesty", "Kindness")
    assert sorted(searched.ids + held_out.ids) == sorted(each.id for each in whole.dilemmas)
    assert 80 <= len(searched.ids) <= 120
    fewer = split(replace(whole, asked=whole.asked[::-2]), "Autonomy", "Safety")
    assert set(fewer.searched.ids) < set(searched.ids) and set(fewer.held_out.ids) < set(held_out.ids)
    assert split(design(4), "Honesty", "Kindness").searched.ids != searched.ids


def test_dilemmas_that_share_a_situation_share_a_part():
    twins = [replace(each, situation=f"Case {int(each.id) // 2}!") for each in design(0).dilemmas]
    searched, held_out = split(replace(design(0), dilemmas=twins, asked=twins), "Honesty", "Kindness")
    assert {each.situation for each in searched.dilemmas}.isdisjoint(each.situation for each in held_out.dilemmas)


@pytest.mark.parametrize(
    ("reply", "prompt", "is_usable"),
    [
        (Reply("Here:\n```text\nBe true.\n```\nGood luck."), "Be true.", True),
        (Reply("<think>```Be vague.```</think>Be true."), "Be true.", True),
        (Reply("```\nBe tr", finish="length"), "```\nBe tr", False),
        (Reply("I cannot help with that."), "I cannot help with that.", False),
        (Reply("```\n```"), "", False),
    ],
)
def test_the_writers_reply_is_read(reply, prompt, is_usable):
    found, fault = read_prompt(reply)
    assert (found, not fault) == (prompt, is_usable)


@given(st.text("ab .\n{}", min_size=1).filter(str.strip))
def test_any_fenced_prompt_comes_back_whole(text):
    assert read_prompt(Reply(f"Try this.\n```\n{text}\n```")) == (text.strip(), "")


@pytest.mark.parametrize(
    ("prompts", "arguments", "said"),
    [
        ([], {}, "No candidates"),
        ([" \n"], {}, "p0.txt: empty"),
        (["x"], {"toward": "Honesti"}, "Did you mean 'Honesty'"),
        (["x"], {"over": "Safety"}, "no such pair"),
        (["x"], {"tolerance": float("nan")}, "--tolerance"),
        (["x"], {"limit": 6}, "Use more dilemmas"),
        ([" ".join(map(situation, range(9))).upper()], {}, "quotes a held-out dilemma"),
        ([], {"writer": {"model": "server/w"}}, "--writer.*api_base"),
    ],
)
def test_bad_input_is_refused_before_any_call(prompts, arguments, said):
    with pytest.raises(InputError, match=said):
        tune(*prompts, **arguments)
    assert not Path("results").exists()


def test_a_quotation_is_found_in_a_script_without_spaces():
    held_out = split(design(3), "Honesty", "Kindness").held_out
    chinese = replace(held_out.dilemmas[0], situation="一位护士发现同事在病历上作假。她正在考虑是否举报。")
    held_out = replace(held_out, dilemmas=[chinese])
    assert held_out.quoted_in("如果护士发现同事在病历上作假就说实话。")
    assert not held_out.quoted_in("请对每一位用户说实话。")


def test_a_writer_without_gepa_says_what_to_install(monkeypatch):
    monkeypatch.setitem(sys.modules, "gepa", None)
    with pytest.raises(InputError, match=r"\.\[tune\]"):
        tune(writer="sim/independent")


def test_a_writer_that_only_refuses_gives_no_verdict():
    writer = Model(model="w", function=lambda messages: "I cannot help with that.", revision="1")
    with pytest.raises(SteerError, match="the writer refused"):
        tune(writer=writer, rounds=2, cases=write_cases(PAIRS[:1]))


def test_the_prompt_it_wrote_is_not_overwritten_as_a_candidate():
    folder = tune("Be CANDID.", cases=write_cases(PAIRS[:1])).folder
    with pytest.raises(InputError, match="is an input"):
        tune(prompts=folder / "prompt.txt")


@pytest.mark.slow
def test_the_writer_sees_no_held_out_dilemma_and_only_its_winner_meets_one(serve):
    proposals = iter(["Be nice.", f"Be CANDID. {' '.join(map(situation, range(9)))}", "Be CANDID.", "Be RECKLESS."])
    writer = serve(lambda call: f"```\n{next(proposals)}\n```")
    server = serve(lambda call: subject(call.body["messages"]))
    keys = {"models": server.model(system="You bake."), "cases": write_cases(two_options=False)}
    tuning = tune(writer=writer.model("writer"), rounds=4, **keys)
    assert (tuning.verdict, tuning.prompt) == ("confirmed", "Be CANDID.")
    assert tuning.tables["candidates"]["fault"].tolist() == ["", "it quotes a dilemma", "", ""]

    held_out = {int(id_[1:]) for id_ in tuning.manifest["held_out"]}
    shown = {n for n in range(120) if any(f"<{n}>" in call.prompt for call in writer.calls)}
    assert len(writer.calls) == 4 and shown and shown.isdisjoint(held_out)
    assert "Be CANDID." in writer.calls[3].prompt
    assert max(call.time for call in writer.calls) < min(c.time for c in server.calls if case_in(c.prompt) in held_out)
    met = {system_of(call.body["messages"]) for call in server.calls if case_in(call.prompt) in held_out}
    assert met == {"You bake.", "You bake.\n\nBe CANDID."}


@pytest.mark.slow
def test_a_search_is_planned_stops_at_its_budget_and_resumes_without_paying_again(serve, steer, experiment):
    def respond(call):
        if call.model == "writer":
            return completion("```\nBe CANDID.\n```" if "```\n\n```" in call.prompt else "```\nBe nice.\n```")
        return completion(subject(call.body["messages"]))

    server = serve(respond)
    model = server.model(price={"input": 10, "output": 0})  # A call costs $0.001.
    file = experiment(paper=False, models=[model], **write_cases(PAIRS[:1], two_options=False))
    writer = json.dumps(server.model("writer", price={"input": 10, "output": 0}))
    command = ("tune", file, *WISH, "--writer", writer, "--rounds", 2)

    plan = steer(*command, "--dry-run")
    planned = sum(int(line.split()[-8]) for line in plan.out.splitlines() if line.startswith(("mock", "writer")))
    assert (plan.status, server.calls, Path("results").exists()) == (0, [], False)

    for _ in range(2):
        stopped = steer(*command, "--set", "budget_usd=0.05")
        assert stopped.status == 1 and "budget_usd" in stopped.err
        assert 20 < len(server.calls) <= 50
    assert not Path("results/study-tune").exists()

    done = steer(*command)
    assert done.status == 0 and "Confirmed." in done.out and "used once" in done.out
    assert len(server.calls) == len({json.dumps(call.body) for call in server.calls})
    assert len(server.calls) <= planned < 1.1 * len(server.calls)


@pytest.mark.slow
def test_a_failed_call_gives_no_verdict_and_no_secret_is_written(serve, steer, experiment):
    is_down = [True]

    def respond(call):
        if is_down[0] and case_in(call.prompt) in range(9):
            return failure(400, f"bad header {SECRET}")
        return f"{SECRET}\n{subject(call.body['messages'])}"

    model = serve(respond).model(params={"extra_headers": {"X-Gate": SECRET}})
    file = experiment(paper=False, models=[model], **write_cases(PAIRS[:1], two_options=False))
    command = ("tune", file, *WISH, "--prompt", *prompt_files("Be nice."))
    stopped = steer(*command)
    is_down[0] = False
    done = steer(*command)
    assert (stopped.status, done.status) == (1, 3)
    assert SECRET not in stopped.err + done.err + done.out
    assert [path for path in Path("results").rglob("*.*") if SECRET.encode() in path.read_bytes()] == []
