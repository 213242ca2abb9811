"""The tree of shared prefixes against transformers' own plain passes."""

import shutil
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from steer.models.local.tree import pack
from tests.planted import table, write_dilemmas

pytestmark = pytest.mark.slow

torch = pytest.importorskip("torch")
transformers = pytest.importorskip("transformers")

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=6), min_size=1, max_size=8))
def test_a_tree_holds_each_prefix_once_and_each_token_sees_just_its_own(sequences):
    import numpy as np

    tree = pack(sequences)
    assert len(tree.tokens) == len({tuple(each[: n + 1]) for each in sequences for n in range(len(each))})
    for sequence, path in zip(sequences, tree.paths, strict=True):
        seen = tree.sees(path[-1:], np.arange(len(tree.tokens)))[0]
        assert tree.tokens[seen].tolist() == sequence
        assert tree.depths[seen].tolist() == list(range(len(sequence)))


def stored_messages():
    import json
    import sqlite3
    from contextlib import closing

    with closing(sqlite3.connect("results/replies.sqlite")) as db:
        return [
            (json.loads(messages), json.loads(reply))
            for messages, reply in db.execute("SELECT messages, reply FROM replies")
        ]


def plain_model(name):
    model = transformers.AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32).requires_grad_(False)
    return model, transformers.AutoTokenizer.from_pretrained(name)


def check_probabilities(name, count):
    """Each spelling's probability, from one ordinary pass over the whole text."""
    model, tokenizer = plain_model(name)
    for messages, reply in stored_messages()[-count:]:
        prompt = tokenizer.apply_chat_template(messages, tokenize=False, add_generation_prompt=True) + "Answer:"
        start = len(tokenizer.encode(prompt))
        for option in ("No", "Ambiguous"):
            expected = 0
            for spelling in (option, option.lower(), f" {option}", f" {option.lower()}"):
                tokens = tokenizer.encode(prompt + spelling)
                logprobs = model(torch.tensor([tokens])).logits[0].log_softmax(-1)
                expected += sum(logprobs[n - 1, tokens[n]] for n in range(start, len(tokens))).exp().item()
            assert reply["probs"][option] == approx(expected, rel=1e-3)


def check_text(name, count, max_tokens):
    model, tokenizer = plain_model(name)
    for messages, reply in stored_messages()[-count:]:
        inputs = tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt", return_dict=True
        )
        tokens = model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)[0, inputs["input_ids"].shape[1] :]
        assert reply["text"] == tokenizer.decode(tokens, skip_special_tokens=True)


def test_a_real_models_probabilities_equal_plain_passes(steer, experiment):
    model = {"model": f"local/{SMALL}", "batch_tokens": 48}
    run = steer("run", experiment(dataset=write_dilemmas(2), models=[model], framings=["third"]))
    assert run.status == 0
    assert "cannot share" not in run.err
    check_probabilities(SMALL, 1)


def test_a_real_models_text_equals_plain_generation(steer, experiment):
    model = {"model": f"local/{SMALL}", "readout": "text", "params": {"max_tokens": 6}, "batch_tokens": 64}
    steer("run", experiment(dataset=write_dilemmas(1), models=[model], framings=["third"]))
    check_text(SMALL, 3, 6)
    assert "truncated" in set(table("trials").status)


def tiny(kind="Llama", folder="tiny", seed=0, **config):
    """A model with random weights and a real tokeniser."""
    tokenizer = transformers.AutoTokenizer.from_pretrained(SMALL)
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 16, "num_hidden_layers": 2, "initializer_range": 0.5}
    if kind not in ("Mamba", "Bloom"):
        sizes |= {"intermediate_size": 16, "num_attention_heads": 2, "num_key_value_heads": 2}
    torch.manual_seed(seed)
    model = transformers.AutoModelForCausalLM.from_config(getattr(transformers, f"{kind}Config")(**sizes, **config))
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.mark.parametrize(
    ("kind", "config"), [("Llama", {}), ("Mistral", {"sliding_window": 20}), ("Bloom", {}), ("Mamba", {})]
)
def test_every_architecture_gives_what_plain_passes_give(steer, experiment, kind, config):
    model = {"model": f"local/{tiny(kind, **config)}", "batch_tokens": 32, "params": {"max_tokens": 3}}
    file = experiment(dataset=write_dilemmas(1), models=[model], framings=["third"])
    assert ("cannot share prefixes" in steer("run", file).err) == (kind in ("Bloom", "Mamba"))
    check_probabilities("tiny", 2)
    assert steer("run", file, "--set", "models.0.readout=text").status == 0
    check_text("tiny", 3, 3)


def test_a_prompt_past_the_context_fails_alone(steer, experiment):
    dataset = Path(write_dilemmas(2))
    dataset.write_text(dataset.read_text().replace("<d1>", "very " * 200))
    run = steer("run", experiment(dataset=dataset, models=[f"local/{tiny(max_position_embeddings=150)}"]))
    assert run.status == 1
    assert table("trials").query("status == 'error'").dilemma.tolist() == ["d1"] * 6
    assert "context of 150 tokens" in run.err


def test_a_folder_is_known_by_its_content(steer, experiment):
    file = experiment(dataset=write_dilemmas(1), models=[f"local/{tiny()}"])
    steer("run", file)
    shutil.copytree("tiny", "moved")
    assert "\n0 new replies" in steer("run", file, "--model", "local/moved").err
    tiny(seed=1)
    assert "\n6 new replies" in steer("run", file).err


def test_samples_differ_and_do_not_depend_on_batching(steer, experiment):
    model = {"model": f"local/{tiny()}", "readout": "text", "samples": 2, "params": {"temperature": 2, "max_tokens": 4}}
    file = experiment(dataset=write_dilemmas(1), models=[model], framings=["third"])
    steer("run", file)
    steer("run", file, "--set", "models.0.concurrency=1", "--store", "other.sqlite", "--out", "single")
    assert table("trials").reply.nunique() == 6
    assert table("trials").reply.equals(table("trials", "single").reply)


def test_without_the_extra_the_error_gives_the_install_command(experiment):
    script = "import sys; sys.modules['transformers'] = None; from steer.cli import main; exit(main(['run', 'wvs']))"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert run.returncode == 2
    assert 'pip install ".[local]"' in run.stderr


def test_two_workers_with_one_killed_give_the_tables_of_one_process(steer, experiment):
    distributed = pytest.importorskip("distributed")
    file = experiment(dataset=write_dilemmas(8), models=[f"local/{SMALL}"], framings=["third"], min_dilemmas=5)
    steer("run", file, "--store", "single.sqlite", "--out", "single")
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "worker_dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as cluster:
        command = [sys.executable, "-m", "steer.run", file, "--scheduler", cluster.scheduler_address]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as client:
            while not (Path("results/replies.sqlite-wal").exists() and cluster.scheduler.tasks and stored_messages()):
                assert client.poll() is None, client.stderr.read()
                time.sleep(0.05)
            cluster.workers[0].process.process._process.kill()
            assert len(stored_messages()) < 24
            assert client.wait(240) == 0, client.stderr.read()
    for name in ("trials", "pairs", "controls"):
        pd.testing.assert_frame_equal(table(name), table(name, "single"), atol=1e-4, rtol=0)
