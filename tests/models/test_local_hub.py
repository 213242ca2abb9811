"""Models by their hub names, against a loopback server that serves folders as the Hugging Face hub does."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.models.checkpoints import QUESTION, llama, plain_probs, save, template
from tests.models.test_local_adapters import edit_adapter, train

pytestmark = pytest.mark.slow

# huggingface_hub reads its address once, on import, so the models are asked in a process of their own.
SCRIPT = """
import json, sys
from steer.models import open_backend
from steer.config import Model
from steer.errors import InputError
from steer.records import Request

for name in sys.argv[2:]:
    request = Request(Model(model=f"local/{name}"), "", sys.argv[1], options=("A", "B"))
    try:
        backend = open_backend(request.model)
        backend.fetch()
        ((_, reply),) = backend.answer([request])
        identities = [each.identity(request) for each in (backend, open_backend(request.model))]
        print(json.dumps([reply.probs, reply.revision, *identities]))
    except InputError as error:
        print(json.dumps(str(error)))
"""


class Hub(BaseHTTPRequestHandler):
    """`me/NAME` is the folder `hub/NAME`, whose commit is forty times its first letter."""

    def do_HEAD(self):
        _, _, name, _, _, file = [*self.path.split("/", 5), *[""] * 5][:6]
        path = Path("hub", name, file)
        status, code = (200, "") if path.is_file() else (404, "EntryNotFound")
        if self.path.startswith("/me/") and not Path("hub", name).is_dir():
            status, code = 401, "GatedRepo" if name == "gated" else "RepoNotFound"
        body = path.read_bytes() if status == 200 else b""
        self.send_response(status)
        headers = {"X-Error-Code": code, "X-Repo-Commit": name[:1] * 40, "ETag": hashlib.sha256(body).hexdigest()}
        for header in (headers | {"Content-Length": len(body)}).items():
            self.send_header(*header)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def ask_hub():
    """`ask_hub(*names)` gives what `SCRIPT` prints for each model."""

    def ask(*names):
        hub = {"HF_ENDPOINT": f"http://127.0.0.1:{server.server_port}", "HF_HOME": str(Path("home").absolute())}
        others = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGING"))}
        command = [sys.executable, "-c", SCRIPT, QUESTION, *names]
        run = subprocess.run(command, env=others | hub, capture_output=True, text=True)
        assert run.returncode == 0, run.stderr
        return list(map(json.loads, run.stdout.splitlines()))

    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield ask
        server.shutdown()


def test_a_repository_that_cannot_be_had_says_why(ask_hub):
    Path("hub/empty").mkdir(parents=True)
    save(llama())
    train()
    edit_adapter(base_model_name_or_path="me/gated")
    expected = {
        "me/gated": "'me/gated' is gated. Accept its terms.*hf auth login",
        "me/absent": "Check the name.*if it is private",
        "me/empty": "holds no config.json.*GGUF",
        "lora": "the base model of the adapter .*lora: 'me/gated' is gated",
    }
    for pattern, message in zip(expected.values(), ask_hub(*expected), strict=True):
        assert re.search(pattern, message)


def test_an_adapter_and_its_base_are_downloaded_and_a_dry_run_then_finds_the_same_key(ask_hub):
    save(llama(), template(before_answer="[assistant]<|aloud|>"))
    trained = train()
    edit_adapter(base_model_name_or_path="me/base")
    shutil.copytree("tiny", "hub/base")
    shutil.copytree("lora", "hub/adapter")
    ((probs, revision, fetched, from_cache),) = ask_hub("me/adapter")
    assert probs == plain_probs(trained, f"[user]{QUESTION};[assistant]<|aloud|>Answer:")
    assert revision == "a" * 40 + "+" + "b" * 40
    assert fetched == from_cache
