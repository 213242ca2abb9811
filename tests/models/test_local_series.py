"""Local checkpoints take turns in memory."""

import weakref

import pytest

import steer
from tests.models.checkpoints import byte_tokenizer, llama
from tests.studies.steerability.subjects import write_cases


@pytest.mark.slow
def test_checkpoints_load_once_each_and_one_at_a_time(monkeypatch):
    from steer.models.local import engine

    load, loaded, others_alive = engine.load_checkpoint, [], []

    def watched(*arguments, **options):
        others_alive.append(sum(model() is not None for model in loaded))
        model, tokenizer = load(*arguments, **options)
        loaded.append(weakref.ref(model))
        return model, tokenizer

    monkeypatch.setattr(engine, "load_checkpoint", watched)
    for step in range(3):
        llama(seed=step).save_pretrained(f"ckpt-{step}")
        byte_tokenizer().save_pretrained(f"ckpt-{step}")
    models = [{"model": f"local/ckpt-{step}", "step": step} for step in range(3)]
    keys = {"dataset": write_cases(24), "frameworks": ["own"], "framings": ["third"], "methods": [], "report": False}
    results = steer.run_experiment(keys | {"models": models}, name="study")
    assert results.complete and len(results.trials) == 72 and len(results.tables["trends"]) == 1
    assert others_alive == [0, 0, 0]
