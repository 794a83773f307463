"""The runtimes: llama.cpp as its wheel comes, or with a back end that suits this computer better.

ggml, which does llama.cpp's arithmetic, takes its back ends as shared libraries. The wheel has one
built in, for AVX2. On Linux, `./run` and the packages put others in `FOLDER`.
"""

import ctypes
import os
import sys
from pathlib import Path

FOLDER = Path(sys.prefix, "lib", "ggml")

STANDARD = "standard"
VULKAN = "vulkan"
_PROCESSOR_BUILDS = {  # each with its best build first
    "amx": ("sapphirerapids",),
    "avx512": ("zen4", "cooperlake", "icelake", "cascadelake", "cannonlake", "skylakex"),
    "avx-vnni": ("alderlake",),
    "avx2": ("haswell",),
}
RUNTIMES = (VULKAN, *_PROCESSOR_BUILDS, STANDARD)
"""Best first."""
WORTH_TRYING = (VULKAN, "amx", "avx512", "avx-vnni")
"""`avx2` has the same instructions as the wheel."""


class UnsuitedError(Exception):
    """This computer lacks what a runtime needs."""


def library(build: str) -> Path:
    return FOLDER / f"libggml-{build}.so"


def is_installed() -> bool:
    return library("base").is_file()


def load(runtime: str) -> None:
    """Makes this process's llama.cpp use `runtime`. It may crash, so only a child calls this."""
    if runtime == STANDARD:
        return
    if not is_installed():
        raise UnsuitedError("it is not installed")
    os.chdir(FOLDER)  # these libraries look for the ones that they need in the working folder too
    if runtime == VULKAN:
        _add_vulkan()
    else:
        _replace_processor_back_end(runtime)


def _add_vulkan() -> None:
    try:
        ctypes.CDLL("libvulkan.so.1")
    except OSError as error:
        raise UnsuitedError("Vulkan (libvulkan.so.1) is not installed") from error
    ggml = _ggml()
    back_end = ggml.ggml_backend_load(bytes(library(VULKAN)))
    if not back_end or not ggml.ggml_backend_reg_dev_count(back_end):
        raise UnsuitedError("no GPU has a Vulkan driver")


def _replace_processor_back_end(runtime: str) -> None:
    builds = (library(f"cpu-{name}") for name in _PROCESSOR_BUILDS[runtime])
    # A build scores 0 on a processor that does not list its instructions.
    path = next((path for path in builds if ctypes.CDLL(str(path)).ggml_backend_score()), None)
    if path is None:
        raise UnsuitedError("the processor lacks it")
    ggml = _ggml()
    built_in = ggml.ggml_backend_reg_by_name(b"CPU")
    if not ggml.ggml_backend_load(bytes(path)):
        raise RuntimeError(f"{path} does not fit this llama.cpp")
    ggml.ggml_backend_unload(built_in)


def _ggml() -> ctypes.CDLL:
    """The wheel's own ggml, whose Python module leaves out these functions."""
    from xllamacpp import xllamacpp  # type: ignore[import-untyped]

    ggml = ctypes.CDLL(xllamacpp.__file__)
    ggml.ggml_backend_load.restype = ggml.ggml_backend_reg_by_name.restype = ctypes.c_void_p
    ggml.ggml_backend_unload.argtypes = [ctypes.c_void_p]
    ggml.ggml_backend_reg_dev_count.argtypes = [ctypes.c_void_p]
    return ggml
