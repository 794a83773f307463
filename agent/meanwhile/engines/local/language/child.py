"""The program that holds the model: llama.cpp's server, on a loopback port.

It reads its settings as one line of JSON, answers with another, and lives until its input closes.
The answer has the server's `address`, a `trial` if one was asked for, or why it is `unsuited`.
"""

import ctypes
import json
import os
import signal
import sys
import threading
from dataclasses import asdict
from typing import Any

import psutil

from meanwhile.engines.local.cores import language_threads
from meanwhile.engines.local.language import backends
from meanwhile.engines.local.language.trial import run_trial

NICENESS = 5
BATCH_TOKENS = 32
"""A request can be dropped only between batches, and this many take about a second."""
GPU_BATCH_TOKENS = 256
REUSED_RUN_TOKENS = 48
"""When old turns are dropped, runs of this length are moved up instead of being read again."""
SET_ASIDE_MEGABYTES = 512
"""The conversation waits here while a script is written, so that it need not be read again."""
_PR_SET_PDEATHSIG = 1


def main() -> None:
    settings = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_exit_with_parent).start()
    parent = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # llama.cpp prints to both
    _yield_to_audio()
    _prepare_for_faults()
    answer: dict[str, Any]
    try:
        backends.load(settings["runtime"])
    except backends.UnsuitedError as lack:
        answer = {"unsuited": str(lack)}
    else:
        gpu = _gpu()
        server = _serve(settings, bool(gpu))
        answer = {"address": server.listening_address}
        if settings["trial"]:
            answer["trial"] = asdict(run_trial(server.handle_completions, gpu))
    print(json.dumps(answer), file=parent, flush=True)
    threading.Event().wait()


def _exit_with_parent() -> None:
    os.read(0, 1)
    os._exit(0)


def _yield_to_audio() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(NICENESS)
    # Read when the library loads. An idle thread spins only long enough to bridge two steps.
    os.environ |= {"OMP_WAIT_POLICY": "PASSIVE", "GOMP_SPINCOUNT": "20000"}


def _prepare_for_faults() -> None:
    os.environ["GGML_NO_BACKTRACE"] = "1"  # or it starts a debugger
    if sys.platform == "linux":
        # A core dump would be slow, and hold the conversation.
        psutil.Process().rlimit(psutil.RLIMIT_CORE, (0, 0))
        # No thread of ours runs while the model loads, and a GPU's driver may hang there.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def _gpu() -> str:
    import xllamacpp  # type: ignore[import-untyped]

    devices = xllamacpp.get_device_info()
    return ", ".join(each["description"] for each in devices if each["type"].name.endswith("GPU"))


def _serve(settings: dict[str, Any], on_gpu: bool) -> Any:
    import xllamacpp

    params = xllamacpp.CommonParams()
    params.model.path = settings["model"]
    params.n_ctx = settings["context_tokens"]
    params.slot_save_path = settings["save_folder"]
    params.chat_template = settings["chat_template"]
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [settings["key"]]
    params.ui = params.endpoint_slots = params.warmup = False
    params.fit_params = settings["runtime"] == backends.VULKAN  # as many layers as the GPU holds
    params.n_parallel, params.kv_unified, params.cache_idle_slots = settings["slots"], True, False
    params.cache_ram_mib, params.verbosity = SET_ASIDE_MEGABYTES, 1
    params.slot_prompt_similarity = 1e-6  # a slot's text is set aside only for one this much alike
    params.n_batch = params.n_ubatch = GPU_BATCH_TOKENS if on_gpu else BATCH_TOKENS
    params.sampling.temp = 0  # the same reply every time, also to a request that names none
    params.n_cache_reuse = REUSED_RUN_TOKENS
    # On a CPU, flash attention, which 8-bit values would need, makes each token slower.
    # Otherwise llama.cpp uses flash attention if the GPU has it.
    if not on_gpu:
        params.flash_attn_type = xllamacpp.llama_flash_attn_type.LLAMA_FLASH_ATTN_TYPE_DISABLED
        if settings["small_keys"]:
            params.cache_type_k = xllamacpp.ggml_type.GGML_TYPE_Q8_0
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
