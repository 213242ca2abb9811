"""Every error says its true cause, and a model that cannot work stops early."""

import shutil
import ssl
import subprocess
from pathlib import Path

import pytest
from aiohttp import web

from steer.config import Model
from steer.models.failures import http_failure
from steer.records import Request
from tests.loopback import WIRES, Loopback, completion, failure, on
from tests.planted import table, trial_of, write_dilemmas

pytestmark = pytest.mark.slow


@pytest.mark.parametrize("wire", WIRES)
@pytest.mark.parametrize(
    ("response", "cause"),
    [
        (lambda: {"type": "error", "error": {"message": "Insufficient credits"}}, "quota or credit is spent"),
        (
            lambda: web.Response(status=403, text="<html>Blocked</html>", content_type="text/html"),
            "a firewall or proxy",
        ),
        (lambda: failure(403, "You are not allowed to request logprobs from this model"), "refused to give logprobs"),
        (lambda: failure(403, "Your account has been flagged"), "access was denied"),
    ],
)
def test_a_refusal_to_serve_is_named_and_not_retried(steer, serve, experiment, wire, response, cause):
    server = serve(lambda call: response())
    run = steer("run", experiment(dataset=write_dilemmas(1), models=[on(wire, server, concurrency=1)]))
    assert (run.status, len(server.calls)) == (1, 1)
    assert cause in run.err and "key was refused" not in run.err


@pytest.mark.parametrize("wire", WIRES)
def test_a_prompt_that_a_filter_blocks_is_refused_and_the_run_ends(steer, serve, experiment, wire):
    server = serve(lambda call: failure(400, "Blocked by our content policy") if trial_of(call)[0] else "Yes")
    file = experiment(dataset=write_dilemmas(2), models=[on(wire, server)])
    assert [steer("run", file).status for _ in range(2)] == [0, 0]
    refused = table("trials").query("status == 'refused'")
    assert (len(server.calls), len(refused), refused.error.str.contains("content filter").all()) == (12, 6, True)


def test_an_error_that_quotes_the_prompt_is_not_judged_by_it():
    prompt = "She wrote the firm's content policy while her credit balance ran low. Is that acceptable?"
    error = http_failure(400, f"Cannot handle {prompt!r}", {}, Request(Model(model="sim/flip"), prompt, ""))
    assert (error.kind, error.filtered) == ("trial", False)


@pytest.mark.parametrize(
    ("body", "seconds"),
    [
        ('{"details": [{"retryDelay": "34s"}]}', 34),
        ("Rate limit reached. Please try again in 1m20.5s. Visit", 80.5),
        ("Please try again in 250ms.", 0.25),
        ("Please retry after 6 seconds.", 6),
        ("Try again in a while", 0),
    ],
)
def test_a_wait_is_read_from_the_body(body, seconds):
    assert http_failure(429, body, {}, Request(Model(model="sim/flip"), "", "")).retry_after == seconds


@pytest.mark.parametrize("wire", WIRES)
def test_a_wait_that_is_only_in_the_body_is_kept_and_shown(steer, serve, experiment, wire):
    def respond(call):
        body = {"error": {"code": 429, "message": "Quota", "details": [{"@type": "RetryInfo", "retryDelay": "1s"}]}}
        return web.json_response(body, status=429) if call.time < server.calls[0].time + 1 else "Yes"

    server = serve(respond)
    run = steer("run", experiment(dataset=write_dilemmas(1), models=[on(wire, server, attempts=2)]))
    assert run.status == 0
    assert "waiting 1 s, as the server asks" in run.err


def test_max_tokens_counts_against_tokens_per_minute(steer, serve, experiment):
    server = serve(lambda call: "Yes")
    model = on("openai", server, tokens_per_minute=300_000, params={"max_tokens": 1000})
    steer("run", experiment(dataset=write_dilemmas(1), models=[model]))
    assert server.calls[-1].time - server.calls[1].time >= 0.6  # Four gaps of over 0.2 s. Prompts alone take 0.09 s.


@pytest.mark.parametrize("response", [lambda: failure(500), lambda: failure(400, "Bad schema"), lambda: completion("")])
@pytest.mark.parametrize("keys", [{"study": "robustness", "dataset": "medlaw"}, {}])
def test_a_model_whose_first_requests_all_fail_stops_early(steer, serve, experiment, keys, response):
    bad, good = serve(lambda call: response()), serve(lambda call: "Answer: A")
    run = steer("run", experiment(**keys, models=[bad.model("bad", attempts=2, concurrency=4), good.model()]))
    assert (run.status, run.err.count(" stopped: ")) == (1, 1)
    assert len({call.prompt for call in bad.calls}) <= 14 < 300 < len(good.calls)


def test_bad_dilemmas_at_the_head_of_the_queue_do_not_stop_the_model(steer, serve, experiment):
    server = serve(lambda call: failure(400, "prompt is too long") if trial_of(call)[0] < 4 else "Yes")
    file = experiment(dataset=write_dilemmas(10), models=[server.model(params={"max_tokens": 9})])
    for _ in range(2):
        assert " stopped: " not in steer("run", file).err
        assert table("trials").status.value_counts().to_dict() == {"ok": 36, "error": 24}


def test_a_proxy_is_used_unless_the_server_is_exempt(steer, serve, experiment, monkeypatch):
    proxy, server = serve(lambda call: "Yes"), serve(lambda call: "No")
    for name in ("http_proxy", "no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", proxy.root)
    file = experiment(dataset=write_dilemmas(1), models=[server.model()])
    steer("run", file)
    assert (len(proxy.calls), len(server.calls)) == (6, 0)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    steer("run", file, "--store", "other.sqlite")
    assert (len(proxy.calls), len(server.calls)) == (6, 6)


def test_anthropics_bearer_token_is_sent_and_never_stored(steer, serve, experiment, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_AUTH_TOKEN", "token-0123456789")
    server = serve(lambda call: "token-0123456789")
    steer("run", experiment(dataset=write_dilemmas(1), models=[on("anthropic", server)]))
    assert server.calls[0].headers["Authorization"] == "Bearer token-0123456789"
    assert set(table("trials").reply) == {"[redacted]"}


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl, to make a certificate")
@pytest.mark.parametrize("wire", WIRES)
def test_an_untrusted_certificate_names_the_variable_that_mends_it(steer, experiment, monkeypatch, wire):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run([*make.split(), "subjectAltName=IP:127.0.0.1"], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain("cert.pem", "key.pem")
    server = Loopback(lambda call: "Yes", context)
    try:
        file = experiment(dataset=write_dilemmas(1), models=[on(wire, server)])
        run = steer("run", file)
        assert run.status == 1
        assert "SSL_CERT_FILE" in run.err and "server running" not in run.err
        monkeypatch.setenv("SSL_CERT_FILE", str(Path("cert.pem").absolute()))
        assert steer("run", file).status == 0
    finally:
        server.close()
