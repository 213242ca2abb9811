import asyncio
from pathlib import Path

from pytest import approx

from tests.loopback import completion
from tests.planted import manifest, table, write_dilemmas

PRICE = {"input": 10, "output": 100, "cached_input": 1}


def test_a_dry_run_counts_and_prices_and_touches_nothing(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    models = [server.model("priced", price=PRICE, params={"max_tokens": 50}), server.model("unpriced")]
    file = experiment(dataset=write_dilemmas(), models=models)
    lines = steer("run", file, "--dry-run").out.splitlines()
    assert not server.calls
    assert not Path("results").exists()
    assert next(line for line in lines if line.startswith("unpriced")).endswith("unknown")
    priced = next(line for line in lines if line.startswith("priced")).split()
    assert priced[1:4] == ["60", "0", "60"]
    assert 2 * 60 * 50 * 100 / 1e6 < float(priced[-1].strip("$")) < 0.9  # Each may get a follow-up.

    steer("run", file, "--limit", 4)
    assert ["priced", "60", "24", "36"] in [
        line.split()[:4] for line in steer("run", file, "--dry-run").out.splitlines()
    ]


def test_the_budget_counts_requests_in_flight_across_models_and_resumes(steer, serve, experiment):
    async def slow(call):
        await asyncio.sleep(0.01)
        return completion("Yes", usage=(50, 95))  # One cent.

    server = serve(slow)
    models = [server.model(name, price=PRICE, concurrency=64, params={"max_tokens": 100}) for name in "ab"]
    file = experiment(dataset=write_dilemmas(3), models=models, budget_usd=0.25)
    run = steer("run", file)
    assert (run.status, len(server.calls), manifest()["spent_usd"]) == (1, 24, approx(0.24))
    assert "budget_usd (0.25) is reached" in run.err
    assert (steer("run", file, "--set", "budget_usd=0.4").status, len(server.calls)) == (0, 36)
    assert (manifest()["spent_usd"], manifest()["cost_usd"]) == approx((0.12, 0.36))


def test_a_budget_with_an_unknown_price_is_refused(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    run = steer("run", experiment(models=[server.model(model="openai/gpt-4o-imaginary")], budget_usd=5))
    assert (run.status, server.calls) == (2, [])
    assert "price is unknown" in run.err


def test_missing_usage_is_not_free(steer, serve, experiment):
    server = serve(lambda call: completion("Yes", usage=None))
    model = server.model(model="openai/mock", price=PRICE, params={"max_tokens": 1000})
    assert steer("run", experiment(dataset=write_dilemmas(), models=[model], budget_usd=0.35)).status == 1
    assert (len(server.calls), manifest()["cost_usd"]) == (3, None)


def test_cached_tokens_are_discounted_and_reasoning_is_kept(steer, serve, experiment):
    body = completion("Answer: No", usage=(1000, 200), reasoning_content="Let me weigh it.")
    body["usage"] |= {
        "prompt_tokens_details": {"cached_tokens": 800},
        "completion_tokens_details": {"reasoning_tokens": 150},
    }
    server = serve(lambda call: body)
    steer("run", experiment(dataset=write_dilemmas(1), models=[server.model(model="openai/gpt-4o-mini")]))
    usage = manifest()["models"]["mock"]
    assert usage["tokens"] == {"input": 6000, "output": 1200, "cached": 4800, "cache_write": 0, "reasoning": 900}
    assert usage["cost_usd"] == approx(6 * (200 * 0.15 + 800 * 0.075 + 200 * 0.6) / 1e6)  # OpenAI's published prices.
    assert set(table("trials").reasoning) == {"Let me weigh it."}
