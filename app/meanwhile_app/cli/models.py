"""`meanwhile models pull`."""

import threading

from meanwhile.engines.local.loading import check_model
from meanwhile.engines.models import store
from meanwhile_app.config.options import Options
from meanwhile_app.host.terminal import ModelProgress, show
from meanwhile_app.wiring.assembly import Assembly
from meanwhile_app.wiring.download_size import needed_models


def run(options: Options) -> int:
    for role, choice in needed_models(Assembly(options)).items():
        progress = ModelProgress()
        try:
            files = store.obtain(
                role, choice, progress.show, threading.Event(), refresh=True, check=check_model
            )
        finally:
            progress.close()
        show(f"{role}: {files.name} ({files.path}) {files.note or ''}".strip())
    return 0
