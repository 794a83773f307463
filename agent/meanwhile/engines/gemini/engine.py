from urllib.parse import urlsplit

from meanwhile.engines.cloud.dialogue import CloudConnection, Dialogue
from meanwhile.engines.cloud.endpoint import Endpoint, socket_url
from meanwhile.engines.cloud.engine import CloudEngine, unusable_model
from meanwhile.engines.cloud.timeouts import Timeouts
from meanwhile.engines.gemini.context import Resumption
from meanwhile.engines.gemini.dialogue import GeminiDialogue
from meanwhile.engines.options import SpeechChoices, default_model, default_url

_DEFAULT_URL = default_url("gemini") or ""


class GeminiEngine(CloudEngine):
    """The cloud engine for Gemini Live: its address, its key and its dialogue."""

    truncates = False

    def __init__(
        self,
        model: str | None = None,
        url: str | None = None,
        speech: SpeechChoices | None = None,
        *,
        timeouts: Timeouts | None = None,
    ) -> None:
        super().__init__(speech, timeouts)
        name = model or default_model("gemini") or ""
        self._model_name = name
        self._model = name if "/" in name else f"models/{name}"
        self._address = url or _DEFAULT_URL
        self._resumption = Resumption()

    def forget(self) -> None:
        self._resumption = Resumption()
        super().forget()

    def _find_endpoint(self) -> Endpoint:
        if "extended-thinking" in self._model_name:
            why = "cannot be told to keep a tool's result until you are free to hear it"
            raise unusable_model(self._model_name, why, "gemini")
        url = socket_url(self._address, _DEFAULT_URL)
        at_google = urlsplit(url).hostname == urlsplit(_DEFAULT_URL).hostname
        return Endpoint.find(url, "GEMINI_API_KEY", needs_key=at_google)

    def _headers(self, key: str) -> dict[str, str]:
        return {"x-goog-api-key": key}

    def _new_dialogue(self, conn: CloudConnection) -> Dialogue:
        return GeminiDialogue(conn, self._model, self._resumption)
