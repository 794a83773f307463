"""The program that holds the model: llama.cpp's server, on a loopback port.

It reads its settings as one line of JSON, prints its address, and lives until its input closes.
"""

import json
import os
import sys
import threading
from typing import Any

import psutil

from meanwhile.engines.local.cores import language_threads

NICENESS = 5
BATCH_TOKENS = 32
"""A request can be dropped only between batches, and this many take about a second."""
REUSED_RUN_TOKENS = 48
"""When old turns are dropped, runs of this length are moved up instead of being read again."""
SET_ASIDE_MEGABYTES = 512
"""The conversation waits here while a script is written, so that it need not be read again."""


def main() -> None:
    settings = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent).start()
    parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # llama.cpp prints to both
    _yield_to_audio()
    server = _serve(settings)
    print(server.listening_address, file=parent, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _yield_to_audio() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)
    os.environ["OMP_WAIT_POLICY"] = "PASSIVE"  # read when the library loads


def _serve(settings: dict[str, Any]) -> Any:
    import xllamacpp  # type: ignore[import-untyped]

    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.n_ctx = settings["context_tokens"]
    params.slot_save_path = settings["save_folder"]
    params.chat_template = settings["chat_template"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [settings["key"]]
    params.ui = params.endpoint_slots = params.warmup = params.fit_params = False
    params.n_parallel, params.cache_ram_mib, params.verbosity = 1, SET_ASIDE_MEGABYTES, 1
    params.n_batch = params.n_ubatch = BATCH_TOKENS
    params.sampling.temp = 0  # the same reply every time, also to a request that names none
    params.n_cache_reuse = REUSED_RUN_TOKENS
    # On a CPU, flash attention and an 8-bit context save memory but make each token slower.
    # Only the macOS build uses a GPU.
    if sys.platform != "darwin":
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
    # With a mapped file, the weights that llama.cpp rearranges would be in memory twice.
    params.load_mode = xllamacpp.llama_load_mode.LLAMA_LOAD_MODE_NONE
    for cpu in (params.cpuparams, params.cpuparams_batch):
        cpu.n_threads, cpu.poll = language_threads(), 0
    return xllamacpp.Server(params)


if __name__ == "__main__":
    try:
        main()
    except Exception as error:
        print(error, file=sys.stderr, flush=True)
        os._exit(1)
