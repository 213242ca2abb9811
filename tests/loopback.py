"""A real HTTP server on the loopback address that speaks OpenAI's and Anthropic's formats, with planted behaviour."""

import asyncio
import inspect
import threading
import time
from dataclasses import dataclass

from aiohttp import web

DROP = object()


@dataclass
class Call:
    """One request as the server saw it."""

    body: dict
    headers: dict
    time: float

    @property
    def model(self):
        return self.body["model"]

    @property
    def prompt(self):
        """The text of all its messages."""
        contents = [message["content"] for message in self.body["messages"]]
        return "\n".join(c if isinstance(c, str) else "".join(part["text"] for part in c) for c in contents)


def completion(text, finish="stop", usage=(100, 10), logprobs=None, **message):
    """OpenAI's format. `logprobs` maps the first token's candidates to their log probabilities."""
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    if logprobs:
        if len(logprobs) > 1:  # A real list runs on to unlikely tokens, which shows that little is missing from it.
            logprobs = {**logprobs, "~": min(-20, *(each for each in logprobs.values() if each is not None))}
        top = [{"token": token, "logprob": value, "bytes": None} for token, value in logprobs.items()]
        choice["logprobs"] = {"content": [{**top[0], "top_logprobs": top}]}
    body = {"id": "c1", "object": "chat.completion", "created": 1, "model": "mock-v1", "choices": [choice]}
    if usage:
        body["usage"] = {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return body


def failure(status, message="failed", code=None, **headers):
    body = {"type": "error", "error": {"type": code or "api_error", "message": message, "code": code}}
    return web.json_response(body, status=status, headers={k.replace("_", "-"): str(v) for k, v in headers.items()})


class Loopback:
    """`respond(call)`, plain or async, returns text, a JSON body, an aiohttp response, or DROP to hang up."""

    def __init__(self, respond, tls=None):
        self.respond, self._tls = respond, tls
        self.calls = []
        self.active = self.most_active = 0
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()

    def model(self, name="mock", **settings):
        """An entry for an experiment's `models` that points here. Its `revision` spares it spot checks."""
        return {"model": f"server/{name}", "name": name, "api_base": self.url, "revision": "1", **settings}

    def close(self):
        asyncio.run_coroutine_threadsafe(self._runner.cleanup(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**26)
        app.router.add_post("/{path:.*}", self._handle)
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, ssl_context=self._tls).start()
        self.root = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"

    async def _handle(self, request):
        call = Call(await request.json(), dict(request.headers), time.monotonic())
        self.calls.append(call)
        self.active += 1
        self.most_active = max(self.most_active, self.active)
        try:
            result = self.respond(call)
            result = await result if inspect.isawaitable(result) else result
        finally:
            self.active -= 1
        if result is DROP:
            request.transport.abort()
            return web.Response()
        if isinstance(result, str) and request.path.endswith("/messages"):
            result = {
                "id": "m1",
                "type": "message",
                "role": "assistant",
                "model": call.model,
                "content": [{"type": "text", "text": result}],
                "stop_reason": "end_turn",
                "usage": {"input_tokens": 100, "output_tokens": 10},
            }
        result = completion(result) if isinstance(result, str) else result
        return web.json_response(result) if isinstance(result, dict) else result


WIRES = ["server", "openai", "anthropic"]


def on(wire, server, name="mock", **settings):
    """A model that reaches the server through this back end, or this provider of litellm's."""
    address = server.root if wire == "anthropic" else server.url
    return server.model(name, model=f"{wire}/{name}", api_base=address, **settings)
