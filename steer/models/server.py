"""`server/`: a direct path to an OpenAI-compatible server, such as vLLM, llama.cpp or Ollama."""

import json
import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Any
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from steer.config import Model
from steer.models.base import CallError
from steer.models.chat import Chat
from steer.models.failures import http_failure, untrusted_certificate
from steer.records import Reply, Request


class Server(Chat):
    self_hosted = True

    def __init__(self, model: Model) -> None:
        super().__init__(model)
        self.make_room_to_think(self.given)

    def additions(self, request: Request) -> dict[str, Any]:
        """Some servers stream unless they are told not to."""
        return super().additions(request) | {"stream": False}

    async def send(self, request: Request) -> Reply:
        reply = await super().send(request)
        return replace(reply, extra_body_sent=True) if self.extra_body else reply

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        self._url = url = URL(f"{self.model.api_base}/chat/completions")
        # aiohttp's own `trust_env` would look the proxy up in a thread for every request.
        proxies = {} if proxy_bypass(url.host_port_subcomponent or "") else getproxies()
        proxy = proxies.get(url.scheme)
        self._proxy = proxy and (proxy if "://" in proxy else f"http://{proxy}")
        async with aiohttp.ClientSession(
            headers={"Content-Type": "application/json"}
            | ({"Authorization": f"Bearer {self.key}"} if self.key else {}),
            # The scheduler bounds both concurrency and time.
            connector=aiohttp.TCPConnector(
                limit=0, ssl=ssl.create_default_context() if url.scheme == "https" else True
            ),
            timeout=aiohttp.ClientTimeout(),
            cookie_jar=aiohttp.DummyCookieJar(),
        ) as self._session:
            yield

    async def complete(self, request: Request, params: dict[str, Any]) -> Mapping[str, Any]:
        params = {name: value for name, value in params.items() if name != "extra_body"} | self.extra_body
        body = json.dumps({"model": self.model.target, "messages": request.messages(), **params}).encode()
        try:
            async with self._session.post(self._url, data=body, allow_redirects=False, proxy=self._proxy) as response:
                text = (await response.read()).decode(errors="replace")
        except (aiohttp.ClientProxyConnectionError, aiohttp.ClientHttpProxyError) as error:
            fix = "Check HTTP_PROXY and HTTPS_PROXY, or name the server in NO_PROXY"
            detail = f"HTTP {error.status}" if isinstance(error, aiohttp.ClientHttpProxyError) else error
            raise CallError(f"cannot connect through the proxy. {fix} ({detail})", "unreachable") from None
        except aiohttp.ClientConnectorError as error:
            check = (
                "Is 'api_base' right to say https?"
                if isinstance(error, aiohttp.ClientSSLError)
                else "Is the server running?"
            )
            raise untrusted_certificate(error) or CallError(
                f"cannot connect. {check} ({error})", "unreachable"
            ) from None
        except (aiohttp.ClientError, OSError) as error:
            raise CallError(f"the connection dropped ({error})", "server", billed=Reply()) from None
        if response.status != 200:
            raise http_failure(response.status, text, response.headers, request)
        try:
            return json.loads(text)
        except ValueError:
            raise http_failure(200, f"the reply is not JSON: {text}", response.headers, request) from None
