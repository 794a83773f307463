"""The models that write scripts. Their libraries are imported on first use."""

import contextlib
import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from meanwhile.core import script_prompts
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread

if TYPE_CHECKING:
    from meanwhile.engines.local.parts import LanguageModel

Message = dict[str, str]
"""A `role` (system, user or assistant) and its `content`."""

OPENAI_URL = "https://api.openai.com/v1"
ANTHROPIC_URL = "https://api.anthropic.com"
ANTHROPIC_VERSION = "2023-06-01"
MAX_TOKENS = 4_096


@runtime_checkable
class Llm(Protocol):
    """A language model that can write scripts."""

    async def complete(self, messages: list[Message]) -> str:
        """The model's next message."""


LlmLike = Llm | str | Callable[[list[Message]], str | Awaitable[str]]


class LocalLlm:
    """The built-in model. It is loaded on first use, and stays in memory until `aclose`."""

    def __init__(self, model: str | None = None) -> None:
        self._name = model
        self._model: LanguageModel | None = None

    async def complete(self, messages: list[Message]) -> str:
        from meanwhile.engines.local.loading import open_builtin_model

        if self._model is None:
            model, *_ = await open_builtin_model(self._name, lambda _: None)
            self._model = self._model or model
        return await self._model.write(messages)

    async def aclose(self) -> None:
        if self._model:
            await self._model.close()


class OpenAICompatibleLlm:
    """Any server with OpenAI's chat API. With no `model`, the first that it lists.

    With no `key`, the one stored for that host, or OPENAI_API_KEY for OpenAI's own.
    """

    def __init__(self, url: str, model: str | None = None, key: str | None = None) -> None:
        self._url, self._model, self._key = url, model, key

    async def complete(self, messages: list[Message]) -> str:
        from meanwhile.engines.local.language.server import ServerModel

        own = keys.host_of(self._url) == keys.host_of(OPENAI_URL)
        key = await _key_for(self._url, self._key, "OPENAI_API_KEY" if own else None)
        server = ServerModel(self._url, self._model, key)
        try:
            return await server.write(messages)
        finally:
            await server.close()


class AnthropicLlm:
    """An Anthropic model. With no `key`, the one stored for the host, or else ANTHROPIC_API_KEY."""

    def __init__(self, model: str, url: str | None = None, key: str | None = None) -> None:
        self._model, self._url, self._key = model, url or ANTHROPIC_URL, key

    async def complete(self, messages: list[Message]) -> str:
        from meanwhile.engines.local.language import transport

        url = self._url if "://" in self._url else f"https://{self._url}"
        host, key = keys.host_of(url), await _key_for(url, self._key, "ANTHROPIC_API_KEY")
        if not key or not self._model:
            raise MeanwhileError(
                "Anthropic needs a model's name. Name one."
                if key
                else f"There is no key for {host}. "
                f"Set {keys.variables_for(url, 'ANTHROPIC_API_KEY')}, or store a key."
            )
        request = {
            "model": self._model,
            "max_tokens": MAX_TOKENS,
            "system": "\n".join(m["content"] for m in messages if m["role"] == "system"),
            "messages": [message for message in messages if message["role"] != "system"],
        }
        base = url.rstrip("/").removesuffix("/messages").removesuffix("/v1")
        headers = {"x-api-key": key, "anthropic-version": ANTHROPIC_VERSION}
        try:
            async with contextlib.aclosing(transport.Transport(base, None, headers)) as server:
                reply = await server.fetch("v1/messages", request)
        except transport.UnreachableError as error:
            advice = error.advice or "Check the connection."
            raise MeanwhileError(f"{host} does not answer ({error}). {advice}") from error
        except transport.RefusedError as error:
            advice = (
                "Check the key." if error.status in (401, 403) else "Check the model, or try later."
            )
            cause = str(error).replace(key, "…")
            raise MeanwhileError(f"{host} refused the request ({cause}). {advice}") from None
        if reply.get("stop_reason") in ("max_tokens", "model_context_window_exceeded"):
            raise MeanwhileError(script_prompts.CUT_OFF)
        if reply.get("stop_reason") == "refusal":
            raise MeanwhileError(script_prompts.DECLINED)
        return "".join(part["text"] for part in reply.get("content", ()) if part["type"] == "text")


async def _key_for(url: str, given: str | None, variable: str | None) -> str | None:
    key = given or await in_thread(keys.find_key, url, variable)
    keys.check_key(url, key)
    return key


class _Function:
    def __init__(self, function: Callable[[list[Message]], str | Awaitable[str]]) -> None:
        self._function = function

    async def complete(self, messages: list[Message]) -> str:
        reply = await in_thread(self._function, messages)
        return await reply if inspect.isawaitable(reply) else reply


@contextlib.asynccontextmanager
async def opened(llm: LlmLike) -> AsyncIterator[Llm]:
    """A model that is loaded for a name is unloaded afterwards."""
    if isinstance(llm, Llm):
        yield llm if inspect.iscoroutinefunction(llm.complete) else _Function(llm.complete)
    elif callable(llm):
        yield _Function(llm)
    elif isinstance(llm, str) and llm.partition(":")[0] == "local":
        async with contextlib.aclosing(LocalLlm(llm.partition(":")[2] or None)) as local:
            yield local
    else:
        yield _remote(llm)


def _remote(name: object) -> Llm:
    match str(name).partition(":"):
        case ("http" | "https", _, _):
            return OpenAICompatibleLlm(str(name))
        case ("openai", _, model) if model:
            return OpenAICompatibleLlm(OPENAI_URL, model)
        case ("anthropic", _, model) if model:
            return AnthropicLlm(model)
    raise ValueError(
        'llm= takes "local", "local:MODEL", "openai:MODEL", "anthropic:MODEL", a server\'s URL, '
        f"or an object with `async def complete(messages) -> str`, not {name!r}."
    )
