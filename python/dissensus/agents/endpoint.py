"""The client for any OpenAI-compatible server, on the official SDK."""

import os
from ipaddress import ip_address
from textwrap import shorten
from typing import Annotated, Any, Literal, Self, get_args
from urllib.parse import SplitResult, urlsplit

import msgspec

from dissensus.agents.client import EndpointError, Reply, Request, Tokens
from dissensus.errors import InputError, import_extra

Structure = Literal["schema", "object", "prompt"]

USUAL_KEY_ENV = "OPENAI_API_KEY"
_CONNECT_SECONDS = 5.0
_SHORTEST_SECRET = 8  # Anything shorter is a placeholder, and may well be a word of a reply.
_PLAIN_HEADERS = frozenset({"accept", "content-type", "user-agent"})


# The SDK builds its models from whatever arrives, unchecked. These are checked.
class _Part(msgspec.Struct):
    type: str
    text: str = ""


class _Message(msgspec.Struct):
    content: str | list[_Part] | None = None
    refusal: str | None = None


class _Choice(msgspec.Struct):
    message: _Message
    finish_reason: str | None = None


class _Usage(msgspec.Struct):
    prompt_tokens: Tokens | None = None
    completion_tokens: Tokens | None = None


class _Completion(msgspec.Struct):
    choices: Annotated[list[_Choice], msgspec.Meta(min_length=1)]
    usage: _Usage | None = None


class Endpoint:
    """The chat completions API under `base_url`. Nothing is ever sent to another address.

    The key is read from the variable `key_env`. By default that is OPENAI_API_KEY, if it is set
    and would not cross a network unencrypted. `structure` says how JSON is asked for: by `schema`,
    as any JSON `object`, or by the `prompt` alone.
    """

    def __init__(
        self,
        base_url: str,
        *,
        key_env: str | None = None,
        structure: Structure = "schema",
        temperature: float | None = None,
        timeout: float = 300,
        retries: int = 2,
    ) -> None:
        url = _address(base_url)
        if structure not in get_args(Structure):
            raise InputError(f"structure must be schema, object or prompt, not {structure!r}")
        if not 0 < timeout <= 86_400:
            raise InputError(f"the timeout must be above 0 seconds and within a day, not {timeout}")
        if temperature is not None and not 0 <= temperature <= 2:
            raise InputError(f"the temperature must be from 0 to 2, not {temperature}")
        if retries < 0:
            raise InputError(f"retries must be 0 or more, not {retries}")
        self.base_url = url.geturl()
        self._key = _key(url, key_env)
        self._structure, self._timeout = structure, timeout
        self._wants_new_limit: set[str] = set()  # Models that rejected `max_tokens`.
        self._openai = openai = import_extra("openai", "llm")
        self._sdk = openai.OpenAI(
            base_url=self.base_url,
            api_key="unused",  # The SDK wants one, and would look in the environment.
            timeout=openai.Timeout(timeout, connect=min(timeout, _CONNECT_SECONDS)),
            max_retries=retries,
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False, trust_env=not _is_loopback(url)
            ),
        )
        # The SDK also takes an organisation, a project and any other headers from the environment.
        # They were meant for OpenAI, and this may be anyone's server.
        headers = dict.fromkeys(self._sdk.default_headers, openai.omit)
        headers = {h: omit for h, omit in headers.items() if h.lower() not in _PLAIN_HEADERS}
        headers["Authorization"] = f"Bearer {self._key}" if self._key else openai.omit
        self._settings: dict[str, Any] = {"extra_headers": headers}
        if temperature is not None:  # Reasoning models reject any.
            self._settings["temperature"] = temperature
        self._create = self._sdk.chat.completions.with_raw_response.create

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._sdk.close()

    def complete(self, request: Request, /) -> Reply:
        """The SDK retries lost connections, timeouts, rate limits and server errors by itself."""
        # Ollama ignores the newer name in silence, which would lift the budget. A model that
        # does not take the older one says so.
        is_new = request.model in self._wants_new_limit
        try:
            response = self._create(
                model=request.model,
                messages=[
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.user},
                ],
                response_format=self._format(request),
                **{"max_completion_tokens" if is_new else "max_tokens": request.max_tokens},
                **self._settings,
            ).http_response
        except self._openai.APITimeoutError:
            raise self._error(f"timed out (the limit is {self._timeout:g} s)") from None
        except self._openai.APIConnectionError as error:
            raise self._error(f"cannot be reached: {error.__cause__ or error}") from None
        except self._openai.APIStatusError as error:
            if error.code == "content_filter":  # How Azure refuses a prompt.
                return Reply("", "refused")
            if not is_new and "max_completion_tokens" in error.message:
                self._wants_new_limit.add(request.model)
                return self.complete(request)
            raise self._error(self._rejection(error, request)) from None
        try:
            return self._reply(msgspec.json.decode(response.content, type=_Completion))
        except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
            cause = f"did not send a chat completion ({error}): {self._excerpt(response.text)}"
            raise self._error(cause) from None

    def _format(self, request: Request) -> object:
        if self._structure == "schema":
            described = {"name": "reply", "strict": True, "schema": request.schema}
            return {"type": "json_schema", "json_schema": described}
        return {"type": "json_object"} if self._structure == "object" else self._openai.omit

    def _reply(self, completion: _Completion) -> Reply:
        choice, usage = completion.choices[0], completion.usage or _Usage()
        content = choice.message.refusal or choice.message.content or ""
        if isinstance(content, list):
            content = "".join(part.text for part in content if part.type == "text")
        text, used = self._redacted(content), (usage.prompt_tokens, usage.completion_tokens)
        if choice.finish_reason in ("error", "abort"):
            raise self._error(f"broke off its reply ({choice.finish_reason})")
        if choice.message.refusal or choice.finish_reason == "content_filter":
            return Reply(text, "refused", *used)
        return Reply(text, "cut_off" if choice.finish_reason == "length" else "complete", *used)

    def _rejection(self, error: Any, request: Request) -> str:
        status, body = error.status_code, error.body
        said = str(body.get("message", body) if isinstance(body, dict) else body or "")
        advice = ""
        if status in (401, 403) and not self._key:
            advice = "no key was sent: name its variable with --api-key-env"
        elif status == 404:
            advice = f"check the model {request.model!r}, and the URL, which often ends in /v1"
        elif 300 <= status < 400:
            advice = "redirects are not followed"
        elif "response_format" in said or "json_schema" in said:
            advice = "try --structure object or --structure prompt"
        cause = f"answered {status} {error.response.reason_phrase}".rstrip()
        return cause + f": {self._excerpt(said)}" * bool(said) + f" ({advice})" * bool(advice)

    def _error(self, cause: str) -> EndpointError:
        shown = "".join(c if c.isprintable() else "?" for c in self._redacted(cause))
        return EndpointError(f"{self.base_url} {shown}")

    def _excerpt(self, text: str) -> str:
        return shorten(self._redacted(text)[:2000], 300, placeholder=" ...")

    def _redacted(self, text: str) -> str:
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _address(base_url: str) -> SplitResult:
    """The URL is never repeated in these messages, since it may hold a secret."""
    try:
        url = urlsplit(base_url.strip())
        host, port = (url.hostname or "").encode("idna"), url.port  # Each checks its part.
        usable = url.scheme in ("http", "https") and host and port != 0 and base_url.isprintable()
    except (AttributeError, ValueError):
        usable = False
    if not usable:
        raise InputError("the base URL must be like http://127.0.0.1:8080/v1; there is no default")
    if "@" in url.netloc or url.query or url.fragment:
        raise InputError("the base URL may hold no login or query: put the key in the environment")
    return url


def _is_loopback(url: SplitResult) -> bool:
    try:
        return ip_address(url.hostname or "").is_loopback
    except ValueError:
        return url.hostname == "localhost"


def _key(url: SplitResult, key_env: str | None) -> str:
    if key_env is None and url.scheme == "http" and not _is_loopback(url):
        return ""
    key = os.environ.get(key_env or USUAL_KEY_ENV, "").strip()
    if key_env is not None and not key:  # The name is not shown: it may be the key, by mistake.
        raise InputError("the environment variable that was named for the key is not set")
    if not (key.isascii() and key.isprintable()):
        raise InputError(f"the key in {key_env or USUAL_KEY_ENV} has a character that no key has")
    return key
