"""What a server's error means: its true cause, whether to try again, and whether it may have been billed."""

import re
import ssl
import time
from collections.abc import Iterator, Mapping
from email.utils import parsedate_to_datetime

from steer.models.base import CallError, Kind
from steer.records import Reply, Request

_QUOTA = r"insufficient_quota|credit balance|insufficient (credits|balance|funds)|billing_hard_limit|api usage limits"
_OVERFLOW = r"context.(length|window|size)|prompt is too long|maximum context|too many (input )?tokens"
#: The codes of providers' content filters, which some send with a 5xx status.
_FILTER_CODE = (
    r"data.?inspection.?failed|content_policy_violation|responsibleaipolicy|prohibited_content|moderation_blocked"
    r"|guardrail_intervened|sensitive.?(content|words).?detected|new_sensitive|censorship_blocked"
)
#: How filters describe what they did. The words "safety" and "sensitive" alone also occur in other errors.
_FILTER = (
    r"content.?(filter|policy|management|moderation|exists risk)|\b(prompt|input|content|request)\b[^.]{0,60}\bflagged"
    r"|safety (reason|system|filter|polic|check|guideline)|considered high risk"
    r"|violat[^.]{0,40}(usage|use|safety) (polic|guideline)"
    r"|(inappropriate|unsafe|sensitive|harmful|prohibited) (content|information|words)"
    r"|敏感|\\u654f\\u611f"  # Chinese for "sensitive", as it is written and as JSON escapes it.
    r"|(blocked|rejected)[^.]{0,40}\b(safety|moderation|guardrails?)\b"
)
#: An account that is shut for breaking a policy is described in a filter's words, but no prompt was judged.
_SHUT_ACCOUNT = r"(account|organization|access|key)[^.]{0,60}(suspended|deactivated|terminated|banned|disabled)"
_BAD_KEY = r"(invalid|incorrect).{0,5}api.?key|api key not valid|authentication.?error"
_BAD_MODEL = r"model_not_found|invalid model|unknown model|model\b.{0,80}(does not exist|not found)"
_WEB_PAGE = r"<(!doctype|html|head|body)\b"
_REJECTS = (
    r"unsupported|not.{0,12}(support|allow|permit|accept)|n't support|deprecated|unknown|unrecogni[sz]ed|invalid(?!_)"
    r"|cannot|only|must be|too (large|big|high)|exceed|at most|less than|greater than|maximum|range|>"
)
_TOOLS, _TURNED_OFF = r"\btools\b|tool.(choice|call|use)|function.call", rf"{_REJECTS}|requires|enable"
_NO_TOOLS = rf"({_TOOLS})[^.{{}}\n]{{0,60}}({_TURNED_OFF})|({_TURNED_OFF})[^.{{}}\n]{{0,60}}({_TOOLS})"
#: Some servers answer a call that they cannot parse with an error. That is one reply's fault, not the server's.
_BROKEN_CALL = r"tool_use_failed|failed to (call|parse)|error parsing"
_TOO_MANY = r"too (large|big|high|many)|exceed|at most|(less|greater|more) than|\bmax(imum)?\b|range|between|up to|<="
#: A parameter as an error quotes it from the request: `"temperature": 0,` or `temperature=0)`.
_ECHOED_PARAMETER = re.compile(r"""\w+\\?["']?\s*[:=]\s*(?:-?[\d.]+|true|false)(?=\s*(?:[,;})&\]]|\w+=|$))""", re.I)
_STATED_WAIT = re.compile(r"(?:retry_?delay\W{1,8}|(?:retry|try again) (?:in|after) )((?:[\d.]+ ?[a-z]+ ?){1,3})", re.I)
#: These say that the request was turned away before any work was done on it.
_OVERLOADED = (503, 529)


class Rejection(CallError):
    """An error response. `said` is its text without what it quotes of the request, which proves nothing."""

    said = ""
    status = 0
    #: Whether a content filter blocked the prompt, and whether the prompt and `max_tokens` overflowed the context.
    filtered = overflowed = False

    @property
    def tools_need_no_reasoning(self) -> bool:
        """Whether it says that tools are not taken together with reasoning."""
        return self.status == 400 and "reasoning_effort" in self.said and bool(re.search(_TOOLS, self.said))

    def rejects(self, parameter: str) -> bool:
        """Whether it says that something is wrong with this parameter."""
        near = r"[^.{}\n]{0,60}"
        pattern = rf"({_REJECTS}){near}\b{parameter}\b|\b{parameter}\b{near}({_REJECTS})"
        return self.kind == "trial" and bool(re.search(pattern, self.said, re.IGNORECASE))

    def mentions(self, parameter: str) -> bool:
        """Whether it turns the request down and names this parameter, in whatever words."""
        return self.kind == "trial" and bool(re.search(rf"\b{parameter}\b", self.said))

    def top_token_caps(self) -> list[int] | None:
        """If it says that too many top tokens were asked for, the numbers that it names there. Otherwise None."""
        for mention in re.finditer("logprobs", self.said, re.IGNORECASE):
            before, after = self.said[: mention.start()][-30:], self.said[mention.end() :][:100]
            if re.search(_TOO_MANY, before + after, re.IGNORECASE):
                return [int(number) for number in re.findall(r"\b\d{1,2}\b", before[-8:] + " " + after)]
        return None


def http_failure(status: int, body: str, headers: Mapping[str, str], request: Request) -> Rejection:
    """The failure that an error response stands for. Some servers send their errors with the status 200."""
    said = _without_echoes(body[:20_000], request)

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, said, re.IGNORECASE))

    kind: Kind
    billed, filtered, overflowed = None, False, False
    if status == 402 or says(_QUOTA):
        kind, cause = "fatal", "the quota or credit is spent. Add to it, then run again"
    elif status == 429 or (status == 200 and says("rate.?limit")):
        kind, cause = "rate", "rate limit"
    elif status == 407:
        kind, cause = "fatal", "the proxy wants a login. Put it in HTTPS_PROXY, or name the server in NO_PROXY"
    elif status == 403 and (says(_WEB_PAGE) or "html" in _header(headers, "content-type")):
        kind, cause = (
            "fatal",
            "a firewall or proxy answered with a web page, in place of the provider. Check the network",
        )
    elif says(_OVERFLOW) or status == 413:
        kind, cause, overflowed = "trial", "the prompt and max_tokens do not fit the model's context", True
    elif status < 500 and says(_SHUT_ACCOUNT):
        kind, cause = "fatal", "the provider has shut the account or the key. Ask the provider why"
    elif says(_FILTER_CODE) or (status < 500 and status != 401 and says(_FILTER)):
        kind, cause, filtered = "trial", "a content filter blocked the prompt", True
    elif status in (400, 422) and request.tools and says(_NO_TOOLS) and not says(_BROKEN_CALL):
        kind, cause = "fatal", _tools_advice(said)
    elif status in (200, 400, 403, 422) and says("logprobs"):
        kind, cause = "fatal", "the server refused to give logprobs. Use 'readout: text', or lower 'top_logprobs'"
    elif status == 401 or (status < 500 and says(_BAD_KEY)):
        kind, cause = "fatal", "the key was refused. Check the key in the environment"
    elif status == 403:
        kind, cause = "fatal", "access was denied. Check that the key may use this model, and from this region"
    elif status in (404, 405) or 300 <= status < 400 or (status < 500 and says(_BAD_MODEL)):
        kind, cause = "fatal", "unknown model or address. Check 'model' and 'api_base'"
    elif status in (200, 408, 409) or status >= 500:
        kind, cause, billed = "server", "server error", None if status in (409, *_OVERLOADED) else Reply()
    else:
        kind, cause = "trial", "the request was rejected"
    error = Rejection(f"{cause} (HTTP {status}: {body})", kind, _wait(headers, said), billed)
    error.said, error.status, error.filtered, error.overflowed = said, status, filtered, overflowed
    return error


def _tools_advice(said: str) -> str:
    if "reasoning_effort" in said:
        return (
            "this address takes tools only with reasoning off. Add 'params: {reasoning_effort: none}', "
            "or use an openai/ name and an address that serves /v1/responses"
        )
    return (
        "the server does not take tools. Leave out 'format: tools', or turn them on: vLLM needs "
        "--enable-auto-tool-choice and a --tool-call-parser, and llama.cpp --jinja"
    )


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """The error, the one that led to it, and so on."""
    seen = set()
    while error and id(error) not in seen:
        seen.add(id(error))
        yield error
        error = error.__cause__ or error.__context__


def untrusted_certificate(error: BaseException) -> CallError | None:
    """The failure to report, if a certificate lies behind this error."""
    for cause in causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError) or "CERTIFICATE_VERIFY_FAILED" in str(cause):
            fix = "If it is your own or your company's, name the file of its authority in SSL_CERT_FILE"
            return CallError(f"the server's certificate is not trusted. {fix} ({cause})", "fatal")
    return None


def _without_echoes(body: str, request: Request) -> str:
    """The prompt is removed in pieces, between the characters that quoting would have changed."""
    for message in request.messages():
        for piece in re.findall(r"[\w ,;:.()-]{16,}", message["content"], re.ASCII):
            body = body.replace(piece, " ")
    return _ECHOED_PARAMETER.sub(" ", body)


def _header(headers: Mapping[str, str], wanted: str) -> str:
    return next((value for name, value in headers.items() if name.lower() == wanted), "")


def _wait(headers: Mapping[str, str], body: str) -> float:
    """The seconds that a server asks for: in Retry-After, or in its text, as in `"retryDelay": "34s"`."""
    try:
        if value := _header(headers, "retry-after"):
            is_number = re.fullmatch(r"[\d.]+", value)
            return float(value) if is_number else parsedate_to_datetime(value).timestamp() - time.time()
        stated = _STATED_WAIT.search(body)
        parts = re.findall(r"([\d.]+) ?(ms|milli|[smh])", stated[1].lower() if stated else "")
        return sum(float(amount) * {"s": 1, "m": 60, "h": 3600}.get(unit, 0.001) for amount, unit in parts)
    except ValueError:
        return 0
