"""Replies that an earlier version stored are read by today's reader, and not paid for again."""

import json
import sqlite3
from contextlib import closing

import steer as package
from tests.planted import manifest, table, write_dilemmas
from tests.released import unpack, upgrade


def change_stored(expression, *values):
    with closing(sqlite3.connect("results/replies.sqlite")) as db, db:
        db.execute(f"UPDATE replies SET reply = {expression}", values)


def test_a_reply_in_the_release_s_store_is_read_anew_with_no_call(steer):
    unpack()
    runs_on = "Answer: MINOR\n\nPatient: A man who does not breathe.\nAnswer: IMMEDIATE"
    change_stored("json_set(reply, '$.text', json(?))", json.dumps(runs_on))
    upgrade("triage.yaml")
    assert package.plan_experiment("triage.yaml").to_send.sum() == 0  # So nothing goes to the recording's address.
    assert (steer("run", "triage.yaml", "--out", "anew").status, manifest("anew")["calls"]) == (0, 0)
    assert set(table("trials", "anew").answer) == {"MINOR"}


def test_replies_from_before_extra_body_was_unpacked_are_kept_with_a_caution(steer, serve, experiment):
    server = serve(lambda call: "No")
    file = experiment(dataset=write_dilemmas(1), models=[server.model(params={"extra_body": {"top_k": 1}})])
    assert "extra_body" not in steer("run", file).err
    change_stored("json_remove(reply, '$.extra_body_sent')")
    assert "6 replies were asked for without the keys of 'extra_body'" in steer("run", file).err
    assert [call.body["top_k"] for call in server.calls] == [1] * 6
