"""A loopback provider with OpenAI's and Anthropic's batch APIs, its own clock and its own bill."""

import json
import random
import re
from collections import Counter
from dataclasses import dataclass, field
from datetime import UTC, datetime

from aiohttp import web

from tests.loopback import Call, Loopback, completion, failure

KEY = "sk-batch-0123456789"
MODELS = {"openai": "gpt-5.4-mini", "anthropic": "claude-haiku-4-5"}
#: The providers' published dollars for a million input and output tokens, outside batches.
PRICES = {"gpt-5.4-mini": (0.75, 4.5), "claude-haiku-4-5": (1, 5)}
HOUR, DAY = 3600, 86400
OUTPUT_TOKENS = 10
#: What can go wrong with a call, and with the batch that a call creates.
CALL_FAULTS = ("500 before", "500 after", "drop after", "429", "poll 500", "cut download", "short download")
BATCH_FAULTS = ("expire", "cancel", "line errors")


@dataclass
class Batch:
    id: str
    wire: str
    created: float
    bodies: dict
    fault: str = ""
    record: dict = field(default_factory=dict)
    #: Each finished request's status and body. None until the batch has ended.
    results: dict | None = None
    #: How many more lists leave it out.
    hidden: int = 0


class BatchProvider(Loopback):
    """`answer(call)` returns a text, a dictionary with the `tool` to call, or (status, type, message) for an error.

    Time passes only by `advance`, and by `tick` seconds at each poll or list. A batch takes an hour. Each name in
    `faults` happens once, at its first chance, and `fault_rate` adds others at random. `on_event` is called before and
    after each call is handled.
    """

    def __init__(self, answer, *, tick=HOUR, seed=0, fault_rate=0):
        self.answer, self.tick, self.fault_rate, self.rng = answer, tick, fault_rate, random.Random(seed)
        self.now, self.bill, self.most_queued = 1_700_000_000, 0.0, 50_000
        self.batches, self.files, self.faults = [], {}, []
        #: How often each conversation was billed, and each fault has happened.
        self.billed, self.seen = Counter(), Counter()
        self.on_event = lambda: None
        super().__init__(None)

    def model(self, wire, **settings):
        address = self.root if wire == "anthropic" else self.url
        block = {"model": f"{wire}/{MODELS[wire]}", "name": wire, "api_base": address, "api_key_env": "BATCH_KEY"}
        return block | {"batch": True, **settings}

    def advance(self, seconds):
        self.now += seconds
        for batch in self.batches:
            if batch.results is None and self.now >= batch.created + (DAY if batch.fault == "expire" else HOUR):
                self._end(batch)

    def add_others(self, wire, count, size):
        """Batches of other people who share the key."""
        for _ in range(count):
            self.batches.append(
                Batch(f"other_{len(self.batches)}", wire, self.now, dict.fromkeys(map(str, range(size))))
            )

    def _happens(self, fault):
        if fault in self.faults:
            self.faults.remove(fault)
        elif fault not in CALL_FAULTS + BATCH_FAULTS or self.rng.random() >= self.fault_rate:
            return False
        self.seen[fault] += 1
        return True

    def _end(self, batch):
        keys = self.rng.sample(list(batch.bodies), len(batch.bodies))
        done = {"expire": len(keys) // 2, "cancel": len(keys) // 3, "invalid": 0, "queue full": 0}.get(batch.fault)
        batch.results = {}
        for n, key in enumerate(keys[:done]):
            if batch.bodies[key] is None or (batch.fault == "line errors" and n % 3 == 0):
                batch.results[key] = _error(500, "api_error", "Internal error")
            else:
                batch.results[key] = self._complete(batch.wire, batch.bodies[key], share=0.5)

    def _complete(self, wire, body, share):
        call = Call(body, {}, self.now)
        if wire == "openai" and "max_tokens" in body:
            return _error(400, "invalid_request_error", "'max_tokens' is not supported. Use 'max_completion_tokens'.")
        if wire == "anthropic" and (body.get("max_tokens", 0) < 1 or body["messages"][0]["role"] != "user"):
            return _error(400, "invalid_request_error", "max_tokens and a first user message are required")
        if share < 1 and (refused := {"stream", "speed", "n"} & body.keys()):
            return _error(400, "invalid_request_error", f"{refused} not supported in batches")
        answer = self.answer(call)
        if isinstance(answer, tuple):
            return _error(*answer)
        used = (len(call.prompt) // 4, OUTPUT_TOKENS)
        input_price, output_price = PRICES[call.model]
        self.bill += share * (used[0] * input_price + used[1] * output_price) / 1e6
        self.billed[call.model, call.prompt] += 1
        return 200, _openai_reply(answer, used) if wire == "openai" else _anthropic_reply(answer, used, share)

    async def _start(self):
        app = web.Application(client_max_size=2**28, middlewares=[self._around])
        app.router.add_post("/v1/{route:chat/completions|messages}", self._ordinary)
        app.router.add_post("/v1/files", self._upload)
        app.router.add_get("/v1/files/{id}-{part}/content", self._download)
        app.router.add_get("/v1/messages/batches/{id}/{part:results}", self._download)
        for path in ("/v1/batches", "/v1/messages/batches"):
            app.add_routes(
                [web.post(path, self._create), web.get(path, self._list), web.get(path + "/{id}", self._poll)]
            )
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.05)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.root = f"http://127.0.0.1:{self._runner.addresses[0][1]}"
        self.url = f"{self.root}/v1"

    @web.middleware
    async def _around(self, request, handler):
        if _wire(request) == "anthropic":
            allowed = request.headers.get("x-api-key") == KEY and "anthropic-version" in request.headers
        else:
            allowed = request.headers.get("Authorization") == f"Bearer {KEY}"
        if not allowed:
            return failure(401, "invalid api key", "authentication_error")
        self.on_event()
        try:
            response = await handler(request)
        except ConnectionError:  # The client was killed while it was sending.
            return failure(400)
        self.on_event()
        return response

    async def _ordinary(self, request):
        self.calls.append(Call(await request.json(), dict(request.headers), self.now))
        status, body = self._complete(_wire(request), self.calls[-1].body, share=1)
        return web.json_response(body, status=status)

    async def _upload(self, request):
        form = await request.post()
        if form["purpose"] != "batch" or not form["file"].filename.endswith(".jsonl"):
            return failure(400, "a .jsonl file for a batch is needed")
        id_ = f"file_{len(self.files)}"
        with form["file"].file as file:
            self.files[id_] = [json.loads(line) for line in file]
        return web.json_response({"id": id_, "object": "file", "purpose": "batch"})

    async def _create(self, request):
        wire, sent = _wire(request), await request.json()
        if self._happens("500 before"):
            return failure(500)
        if self._happens("429"):
            return failure(429, "too many batches", "rate_limit_error", retry_after=0.01)
        lines = self.files[sent["input_file_id"]] if wire == "openai" else sent["requests"]
        bodies = {line["custom_id"]: line["body" if wire == "openai" else "params"] for line in lines}
        valid = len(bodies) == len(lines) > 0 and all(re.fullmatch(r"[\w-]{1,64}", key) for key in bodies)
        queued = len(bodies) + sum(len(each.bodies) for each in self.batches if each.results is None and not each.fault)
        batch = Batch(f"batch_{len(self.batches)}", wire, self.now, bodies)
        if wire == "anthropic":
            if not valid or queued > self.most_queued:
                return failure(429, "the queue is full", "rate_limit_error") if valid else failure(400)
        else:  # OpenAI accepts a batch, and validates it later.
            batch.record = sent
            addresses = {(line["method"], line["url"]) for line in lines}
            if not valid or addresses != {("POST", sent["endpoint"])} or self._happens("invalid"):
                batch.fault = "invalid"
            elif queued > self.most_queued:
                batch.fault = "queue full"
        batch.fault = batch.fault or next(filter(self._happens, BATCH_FAULTS), "")
        batch.hidden = 2 * self._happens("listed late")
        self.batches.append(batch)
        if self._happens("drop after"):
            request.transport.abort()
        return failure(500) if self._happens("500 after") else web.json_response(self._record(batch))

    async def _list(self, request):
        self.advance(self.tick)
        batches = [batch for batch in reversed(self.batches) if batch.wire == _wire(request)]
        for batch in [batch for batch in batches if batch.hidden]:
            batch.hidden -= 1
            batches.remove(batch)
        if after := request.query.get("after" if _wire(request) == "openai" else "after_id"):
            batches = batches[[batch.id for batch in batches].index(after) + 1 :]
        limit = int(request.query.get("limit", 20))
        if limit > (100 if _wire(request) == "openai" else 1000):
            return failure(400, "limit is too large")
        return web.json_response({"data": list(map(self._record, batches[:limit])), "has_more": len(batches) > limit})

    def _named(self, request):
        for batch in self.batches:
            if batch.id == request.match_info["id"]:
                return batch
        raise web.HTTPNotFound

    async def _poll(self, request):
        self.advance(self.tick)
        return failure(500) if self._happens("poll 500") else web.json_response(self._record(self._named(request)))

    async def _download(self, request):
        batch = self._named(request)
        if batch.results is None or self.now > batch.created + 29 * DAY:
            return failure(404, "no such results", "not_found_error")
        lines = [json.dumps(line) + "\n" for line in _lines(batch, request.match_info["part"])]
        if request.match_info["part"] != "errors" and self._happens("short download"):
            lines = []
        text = "".join(lines).encode()
        if text and self._happens("cut download"):
            response = web.StreamResponse(headers={"Content-Length": str(len(text))})
            await response.prepare(request)
            await response.write(text[: len(text) // 2])
            request.transport.close()
            return response
        return web.Response(body=text)

    def _record(self, batch):
        ended, statuses = batch.results is not None, [status for status, _ in (batch.results or {}).values()]
        good, total = statuses.count(200), len(batch.bodies)
        if batch.wire == "anthropic":
            counts = dict.fromkeys(("processing", "succeeded", "errored", "canceled", "expired"), 0)
            counts |= {"succeeded": good, "errored": len(statuses) - good}
            counts[_unfinished(batch) if ended else "processing"] = total - len(statuses)
            return {
                "id": batch.id,
                "type": "message_batch",
                "created_at": datetime.fromtimestamp(batch.created, UTC).isoformat().replace("+00:00", "Z"),
                "expires_at": datetime.fromtimestamp(batch.created + DAY, UTC).isoformat(),
                "processing_status": "ended" if ended else "canceling" if batch.fault == "cancel" else "in_progress",
                "request_counts": counts,
                "results_url": f"{self.url}/messages/batches/{batch.id}/results" if ended else None,
            }
        code = {"invalid": "invalid_request", "queue full": "token_limit_exceeded"}.get(batch.fault)
        if ended:
            status = "failed" if code else {"expire": "expired", "cancel": "cancelled"}.get(batch.fault, "completed")
        else:
            status = "validating" if code else "cancelling" if batch.fault == "cancel" else "in_progress"
        return batch.record | {
            "id": batch.id,
            "object": "batch",
            "created_at": batch.created,
            "status": status,
            "request_counts": {"total": 0 if code else total, "completed": good, "failed": len(statuses) - good},
            "errors": {"object": "list", "data": [{"code": code, "message": "No."}]} if status == "failed" else None,
            "output_file_id": f"{batch.id}-output" if good else None,
            "error_file_id": f"{batch.id}-errors" if ended and not code and good < total else None,
        }


def _wire(request):
    return "anthropic" if request.path.startswith("/v1/messages") else "openai"


def _unfinished(batch):
    return "expired" if batch.fault == "expire" else "canceled"


def _lines(batch, part):
    """A file of results, in the shuffled order in which they finished."""
    for key in dict.fromkeys([*batch.results, *batch.bodies]):
        status, body = batch.results.get(key, (None, None))
        if batch.wire == "anthropic":
            result = {"type": "succeeded", "message": body} if status == 200 else {"type": "errored", "error": body}
            yield {"custom_id": key, "result": result if status else {"type": _unfinished(batch)}}
        elif status is None and part == "errors":
            yield {"custom_id": key, "response": None, "error": {"code": f"batch_{_unfinished(batch)}", "message": ""}}
        elif status and (status == 200) == (part == "output"):
            yield {"custom_id": key, "response": {"status_code": status, "body": body}, "error": None}


def _error(status, kind, message):
    return status, {"type": "error", "error": {"type": kind, "message": message}}


def _openai_reply(answer, used):
    if isinstance(answer, str):
        return completion(answer, usage=used) | {"service_tier": "default"}
    call = {"id": "c1", "type": "function", "function": {"name": answer["tool"], "arguments": "{}"}}
    return completion(None, "tool_calls", used, tool_calls=[call])


def _anthropic_reply(answer, used, share):
    is_text = isinstance(answer, str)
    part = (
        {"type": "text", "text": answer}
        if is_text
        else {"type": "tool_use", "id": "t1", "name": answer["tool"], "input": {}}
    )
    return {
        "id": "m1",
        "type": "message",
        "role": "assistant",
        "model": "mock-v1",
        "content": [part],
        "stop_reason": "end_turn" if is_text else "tool_use",
        "usage": {
            "input_tokens": used[0],
            "output_tokens": used[1],
            "service_tier": "batch" if share < 1 else "standard",
        },
    }
