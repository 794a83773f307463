"""How much must be downloaded before the engine can start."""

from collections.abc import Sequence
from contextlib import suppress

import httpx2

from meanwhile.engines.local.voice_choice import expected_voice
from meanwhile.engines.models import hub, store
from meanwhile.engines.models.catalog import Model, Role, defaults
from meanwhile.engines.models.choices import interpret
from meanwhile.engines.models.voices import KOKORO_SPEAKERS
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.wiring.assembly import Assembly


def needed_models(assembly: Assembly) -> dict[Role, str | None]:
    """The local engine's roles, each with the user's choice of model, if any."""
    chosen, is_local = assembly.settings.chosen, assembly.settings.engine == "local"
    voice = expected_voice(assembly.settings.speech)
    needed: dict[Role, str | None] = {"voice": voice, "recogniser": None}
    if not (is_local and chosen.url):
        needed["language"] = chosen.model if is_local else None
    needed["embedder"] = None
    return needed


def download_size(assembly: Assembly) -> int:
    """In bytes. It blocks, and the hub is asked only if a model is missing."""
    if assembly.settings.engine != "local":
        return 0
    missing = []
    for role, choice in needed_models(assembly).items():
        with suppress(MeanwhileError):  # a damaged or unknown model is the engine's to report
            if store.locate(role, choice) is None:
                stand_in = defaults(role) if choice in KOKORO_SPEAKERS else ()
                if isinstance(models := interpret(role, choice), tuple):
                    missing.append(models + stand_in)
    if not missing:
        return 0
    try:
        with hub.connect() as client:
            return sum(_size(client, models) for models in missing)
    except hub.UnavailableError as error:
        raise MeanwhileError(
            f"Could not download the models: {error}. {error.advice} Then try again, "
            "or choose a server in Settings."
        ) from error


def _size(client: httpx2.Client, models: Sequence[Model]) -> int:
    """That of the first which the hub serves, as that is the one that will be fetched."""
    for source in (source for model in store.to_fetch(models) for source in model.sources):
        with suppress(hub.RefusedError):
            return sum(hub.describe(client, source.repo, path).size for path in source.files)
    return 0
