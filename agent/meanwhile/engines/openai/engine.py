"""Where an OpenAI Realtime server is, and how it is given the key."""

import re
from urllib.parse import parse_qs, urlencode, urlsplit

from meanwhile.engines.cloud.dialogue import CloudConnection, Dialogue
from meanwhile.engines.cloud.endpoint import Endpoint, socket_url
from meanwhile.engines.cloud.engine import CloudEngine, unusable_model
from meanwhile.engines.cloud.timeouts import Timeouts
from meanwhile.engines.openai.dialogue import OpenAIDialogue
from meanwhile.engines.openai.items import ServerQuirks
from meanwhile.engines.options import SpeechChoices, default_model, default_url
from meanwhile.system.errors import MeanwhileError

_DEFAULT_URL = default_url("openai") or ""
_AZURE_DOMAINS = (".azure.com", ".azure.us", ".azure.cn")
_UNUSABLE_MODELS = {
    r"transcribe|whisper": "only transcribes",
    r"^gpt-live-": "speaks OpenAI's Live protocol, and Meanwhile speaks Realtime",
}


class OpenAIEngine(CloudEngine):
    """The cloud engine for OpenAI Realtime and servers like it: address, key and dialogue."""

    def __init__(
        self,
        model: str | None = None,
        url: str | None = None,
        speech: SpeechChoices | None = None,
        *,
        timeouts: Timeouts | None = None,
    ) -> None:
        super().__init__(speech, timeouts)
        self._model, self._address = model, url or _DEFAULT_URL
        self._quirks = ServerQuirks()

    def _find_endpoint(self) -> Endpoint:
        url = realtime_url(self._address, self._model)
        self._model_name = parse_qs(urlsplit(url).query)["model"][0]
        for pattern, why in _UNUSABLE_MODELS.items():
            if re.search(pattern, self._model_name):
                raise unusable_model(self._model_name, why, "openai")
        at_openai = urlsplit(url).hostname == urlsplit(_DEFAULT_URL).hostname
        self._quirks.is_openais = at_openai or is_azure(url)
        if is_azure(url):
            return Endpoint.find(url, "AZURE_OPENAI_API_KEY", needs_key=True)
        return Endpoint.find(url, "OPENAI_API_KEY", needs_key=at_openai)

    def _headers(self, key: str) -> dict[str, str]:
        if is_azure(self._endpoint.url):
            return {"api-key": key}
        # Azure's path under another name may be a gateway or a tunnel to it, or may not.
        like_azure = urlsplit(self._endpoint.url).path.startswith("/openai/")
        return {"Authorization": f"Bearer {key}"} | ({"api-key": key} if like_azure else {})

    def _new_dialogue(self, conn: CloudConnection) -> Dialogue:
        return OpenAIDialogue(conn, self._quirks)


def is_azure(url: str) -> bool:
    parts = urlsplit(url)
    return (parts.hostname or "").endswith(_AZURE_DOMAINS)


def realtime_url(address: str, model: str | None) -> str:
    parts = urlsplit(socket_url(address, _DEFAULT_URL))
    query, path = parse_qs(parts.query), parts.path.rstrip("/")
    if path.endswith("/v1"):
        path += "/realtime"
    if is_azure(parts.geturl()):
        if "deployment" in query:
            raise MeanwhileError(
                "That is Azure's older address, which is not supported. Use "
                f"wss://{parts.hostname}/openai/v1/realtime, with the deployment as the model."
            )
        path = f"/openai{path}" if path == "/v1/realtime" else path
    if model or "model" not in query:
        query["model"] = [model or default_model("openai") or ""]
    return parts._replace(path=path, query=urlencode(query, doseq=True)).geturl()
