"""`meanwhile models pull`."""

import threading

from meanwhile.engines.local.loading import check_model
from meanwhile.engines.local.voice_choice import choose_voice
from meanwhile.engines.models import store
from meanwhile_app.config.options import Options
from meanwhile_app.host.terminal import ModelProgress, show
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.download_size import needed_models


def run(options: Options) -> int:
    assembly = Assembly(options)
    for role, expected in needed_models(assembly).items():
        progress, never, choice = ModelProgress(), threading.Event(), expected
        try:
            if role == "voice":
                choice = choose_voice(assembly.settings.speech, progress.show, never)
            files = store.obtain(
                role, choice, progress.show, never, refresh=True, check=check_model
            )
        finally:
            progress.close()
        show(f"{role}: {files.name} ({files.path}) {files.note or ''}".strip())
    return 0
