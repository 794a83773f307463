"""Real children with real back ends, on a model that takes no time."""

import asyncio
import ctypes
import json
import signal
import sys
from importlib.metadata import files
from itertools import count, takewhile
from pathlib import Path

import psutil
import pytest

from meanwhile.engines.local.language import backends, process
from meanwhile.engines.local.language.builtin import BuiltinModel
from meanwhile.engines.local.language.llama import Llama
from meanwhile.engines.local.language.runtime_record import RuntimeRecord
from meanwhile.engines.local.language.transport import RefusedError, Transport
from meanwhile.engines.local.language.trial import Trial
from meanwhile.system.errors import MeanwhileError
from tests.support.prompts import collect, prompt
from tests.support.runtimes import with_a_fault, write_tiny_model

OPENING = "The opening of every prompt."


class Letters:
    """A format that asks for six letters, and passes them on in two pieces."""

    def __init__(self, llama):
        self._llama = llama

    async def read_ahead(self, prompt):
        await self._llama.open_with(OPENING)

    async def reply(self, prompt):
        for text in ("one", "two"):
            pieces = self._llama.complete(text, grammar="root ::= [a-z]{3}")
            yield "".join([piece async for piece in pieces])

    async def close(self):
        pass


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    monkeypatch.delenv("MEANWHILE_RUNTIME", raising=False)
    return write_tiny_model(tmp_path / "tiny.gguf")


@pytest.fixture
async def model(tiny):
    model = BuiltinModel(tiny, tiny.parent / "cache", Letters)
    yield model
    await model.close()
    assert not children()


@pytest.fixture
def python_is(tmp_path, monkeypatch):
    """Has children start through a line of shell, in which $PYTHON is the real one."""

    def replace(line):
        script = tmp_path / "python"
        script.write_text(f"#!/bin/sh\nPYTHON='{sys.executable}'\n{line}\n")
        script.chmod(0o755)
        monkeypatch.setattr(sys, "executable", str(script))

    return replace


@pytest.fixture
def software_gpu(monkeypatch):
    (driver,) = Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json")
    monkeypatch.setenv("VK_ICD_FILENAMES", str(driver))
    monkeypatch.setenv("GGML_VK_VISIBLE_DEVICES", "0")  # ggml passes over it otherwise


def children():
    living = [c for c in psutil.Process().children() if c.status() != psutil.STATUS_ZOMBIE]
    return [child for child in living if child.cmdline()[-1].endswith("language.child")]


def back_ends_in_use():
    (child,) = children()
    return {Path(m.path).stem for m in child.memory_maps() if "libggml-" in m.path} - {
        "libggml-base"
    }


def described(tiny):
    return RuntimeRecord(tiny, tiny.parent / "cache").describe()


def trials(tiny):
    (record,) = tiny.parent.glob("cache/runtimes/*")
    found = json.loads(record.read_text())["trials"]
    return {name: t if isinstance(t, str) else Trial(**t) for name, t in found.items()}


def test_the_back_ends_number_their_operations_as_the_wheel_does():
    def operations(library):
        name_of = ctypes.CDLL(library).ggml_op_name
        name_of.restype = ctypes.c_char_p
        return list(takewhile(b"GLU".__ne__, map(name_of, count())))  # the last one

    wheel = next(file for file in files("xllamacpp") if file.suffix == ".so").locate()
    assert operations(str(backends.library("base"))) == operations(str(wheel))


async def test_trials_find_a_right_back_end_and_one_that_faults(
    tiny, model, tmp_path, monkeypatch, python_is
):
    folder = tmp_path / "ggml"
    folder.mkdir()
    for build in ("base", "cpu-haswell"):
        (folder / backends.library(build).name).write_bytes(backends.library(build).read_bytes())
    faulty = with_a_fault(backends.library("cpu-haswell"))
    (folder / backends.library("cpu-sapphirerapids").name).write_bytes(faulty)
    program = (
        "from meanwhile.engines.local.language import backends; import runpy;"
        f"backends.FOLDER = backends.Path('{folder}');"
        "runpy.run_module(backends.__package__ + '.child', run_name='__main__')"
    )
    python_is(f'exec $PYTHON -c "{program}" "$@"')
    monkeypatch.setattr(process, "WORTH_TRYING", ("amx", "avx2"))
    assert len((await collect(model.generate(prompt())))[0]) == 6
    found = trials(tiny)
    assert found["amx"] == "illegal instruction"
    assert found["avx2"].agrees_with(found["standard"])
    assert max(found["avx2"].odds[0].values()) > 0.5


async def test_vulkan_is_right_and_its_saved_opening_does_not_mislead_a_processor(
    tiny, model, monkeypatch, software_gpu
):
    monkeypatch.setattr(process, "WORTH_TRYING", ("vulkan",))
    monkeypatch.setattr(process, "PATIENCE", 100)
    await model.start(prompt())
    await model.close()
    found = trials(tiny)
    assert "llvmpipe" in found["vulkan"].gpu
    assert found["vulkan"].agrees_with(found["standard"])

    odds = []
    for runtime in ("vulkan", "standard"):
        monkeypatch.setenv("MEANWHILE_RUNTIME", runtime)
        llama = Llama(tiny, tiny.parent / "cache")
        try:
            await llama.open_with(OPENING)
            odds.append(await llama.next_tokens(f"{OPENING} And"))
            assert back_ends_in_use() == ({"libggml-vulkan"} if runtime == "vulkan" else set())
        finally:
            await llama.close()
    assert odds[0] == pytest.approx({token: odds[1].get(token, 0) for token in odds[0]}, abs=0.1)


async def test_a_software_driver_is_no_gpu(tiny, model, monkeypatch, software_gpu):
    monkeypatch.delenv("GGML_VK_VISIBLE_DEVICES")
    monkeypatch.setattr(process, "WORTH_TRYING", ("vulkan",))
    await model.start(prompt())
    assert trials(tiny) == {"vulkan": "no GPU has a Vulkan driver"}


@pytest.mark.parametrize("when", ["idle", "asked", "starting", "lost its GPU"])
async def test_a_failure_in_use_loses_no_request(tiny, model, monkeypatch, when):
    monkeypatch.setenv("MEANWHILE_RUNTIME", "avx2")
    expected = await collect(model.generate(prompt()))
    assert back_ends_in_use() == {"libggml-cpu-haswell"}
    (child,), stream = children(), Transport.stream

    def fail_once(self, path, body):
        monkeypatch.setattr(Transport, "stream", stream)
        if when == "lost its GPU":
            raise RefusedError(200, "decode() failed: vk::Queue::submit: ErrorDeviceLost")
        child.send_signal(signal.SIGILL)
        return stream(self, path, body)

    if when == "idle":
        child.send_signal(signal.SIGILL)
        while child.status() != psutil.STATUS_ZOMBIE:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    else:
        monkeypatch.setattr(Transport, "stream", fail_once)
    if when == "starting":
        await model.start(prompt())
    assert await collect(model.generate(prompt())) == expected
    assert back_ends_in_use() == set()
    cause = "ErrorDeviceLost" if when == "lost its GPU" else "illegal instruction"
    assert described(tiny)[-1].endswith(f"{cause})")


async def test_a_script_goes_on_from_where_its_runtime_crashed(model, monkeypatch):
    async def write_code(llama, messages, begun):
        await llama.address()
        if back_ends_in_use():
            yield "first\n"
            children()[0].send_signal(signal.SIGILL)
        await llama.count(begun)
        yield "second\n"

    monkeypatch.setenv("MEANWHILE_RUNTIME", "avx2")
    monkeypatch.setattr(Llama, "write_code", write_code)
    assert await model.write([]) == "```python\nfirst\nsecond\n"


async def test_a_reply_that_has_begun_is_not_said_twice(model, monkeypatch):
    monkeypatch.setenv("MEANWHILE_RUNTIME", "avx2")
    reply = model.generate(prompt())
    await anext(reply)
    children()[0].send_signal(signal.SIGSEGV)
    with pytest.raises(MeanwhileError, match="stopped unexpectedly"):
        await anext(reply)
    await model.start(prompt())
    assert back_ends_in_use() == set()


async def test_one_that_hangs_is_given_up(tiny, model, monkeypatch, python_is):
    monkeypatch.setenv("MEANWHILE_RUNTIME", "vulkan")
    monkeypatch.setattr(process, "PATIENCE", 1)
    python_is('[ -e "$0.ran" ] && exec $PYTHON "$@"; : >"$0.ran"; exec sleep 100')
    await model.start(prompt())
    assert "vulkan: it failed (it took over 1 s)" in described(tiny)


async def test_no_library_is_taken_from_the_users_folder(tiny, monkeypatch):
    monkeypatch.setenv("MEANWHILE_RUNTIME", "avx2")
    monkeypatch.chdir(tiny.parent)
    (tiny.parent / "libstdc++.so.6").write_text("not a library")
    server = process.ModelProcess(Path(tiny.name), None)
    try:
        await server.address()
    finally:
        server.kill()
    assert server.runtime == "avx2"


async def test_a_processor_without_avx2_is_named_as_the_cause(model, monkeypatch, python_is):
    monkeypatch.setenv("MEANWHILE_RUNTIME", "standard")
    python_is('exec qemu-x86_64 -cpu IvyBridge $PYTHON "$@"')
    with pytest.raises(MeanwhileError, match=r"processor is too old.*AVX2"):
        await model.start(prompt())
