"""`meanwhile models pull`."""

import threading

from meanwhile.models import store
from meanwhile.models.catalog import Role
from meanwhile_app.assembly import Assembly
from meanwhile_app.options import Options
from meanwhile_app.terminal import ModelProgress, show


def run(options: Options) -> int:
    for role, choice in needed_models(Assembly(options)).items():
        progress = ModelProgress()
        try:
            files = store.obtain(role, choice, progress.show, threading.Event(), refresh=True)
        finally:
            progress.close()
        show(f"{role}: {files.name} ({files.path}) {files.note or ''}".strip())
    return 0


def needed_models(assembly: Assembly) -> dict[Role, str | None]:
    """The local engine's roles, each with the user's choice of model, if any."""
    chosen, is_local = assembly.settings.chosen, assembly.settings.engine == "local"
    voice = assembly.settings.speech.local_voice
    needed: dict[Role, str | None] = {"voice": voice, "recogniser": None}
    if not (is_local and chosen.url):
        needed["language"] = chosen.model if is_local else None
    needed["embedder"] = None
    return needed
