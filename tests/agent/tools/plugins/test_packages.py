"""Real runs of pip, on wheels that are built here."""

import asyncio
import inspect
import json
import os
import socket
import sys
import zipfile

import annotated_types
import pytest

from meanwhile import PluginUpdated, Problem, ProblemSolved
from meanwhile.tools.plugins.choices import Choices
from meanwhile.tools.plugins.environments import Environments
from meanwhile.tools.plugins.files import PluginError
from meanwhile.tools.plugins.installer import Installation
from meanwhile.tools.plugins.output import Output
from tests.support.plugin_folder import HEAD, tool
from tests.support.tool_bench import eventually


@pytest.fixture(autouse=True)
def wheels(tmp_path, monkeypatch):
    for name in [name for name in os.environ if name.startswith("PIP_")]:
        monkeypatch.delenv(name)
    (folder := tmp_path / "wheels").mkdir()
    monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", folder.as_uri())
    return folder


@pytest.fixture
def index(monkeypatch):
    """A port of our own as the only index. It refuses connections until it is told to listen."""
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        port.setblocking(False)
        monkeypatch.delenv("PIP_NO_INDEX")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("PIP_INDEX_URL", f"http://127.0.0.1:{port.getsockname()[1]}/simple")
        yield port


def build(wheels, name, version, requires=None):
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    with zipfile.ZipFile(wheels / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        info = f"{name}-{version}.dist-info"
        wheel.writestr(f"{name}.py", f"VERSION = '{version}'")
        wheel.writestr(f"{info}/METADATA", about + f"Requires-Dist: {requires}\n" * bool(requires))
        wheel.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{info}/RECORD", "")


def save(folder, name, package, module="thing", top=""):
    head = f"# /// script\n# dependencies = {json.dumps([package])}\n# ///\n{HEAD}"
    body = f"import {module}\n{top}\n" + tool(name, f"return {module}.VERSION")
    folder.save(f"{name}.py", body, head=head)


def preinstall(folder, name, package, file, text):
    """As an earlier run would have left it."""
    Choices(folder.cache / "choices").allow(name, [package])
    place = Environments(folder.cache / "packages").place(folder.path / f"{name}.py", [package])
    place.mkdir(parents=True)
    (place / file).write_text(text)


def installed(folder):
    return sorted(each.name for each in folder.cache.glob("packages/*/*/*.dist-info"))


async def test_packages_need_consent_for_each_list_and_may_conflict(folder, wheels, tmp_path):
    ran = tmp_path / "ran"
    build(wheels, "thing", "1")
    build(wheels, "thing", "2")
    save(folder, "a", "thing==1", module="os", top=f"open({str(ran)!r}, 'w'); import thing as os")
    save(folder, "b", "thing==2")
    async with folder.open() as bench:
        source, a = folder.source, folder.source.plugin("a")
        assert (a.status, a.wanted_packages, a.tools) == ("waiting", ("thing==1",), ())
        assert "`meanwhile plugins allow " in (await bench.next_event(Problem)).message
        with pytest.raises(PluginError, match="now asks for thing==1"):
            await source.allow_packages("a", ["other"])
        assert not ran.exists()
        await asyncio.gather(
            source.allow_packages("a", ["thing==1"]), source.allow_packages("b", ["thing==2"])
        )
        assert [await bench.text("a"), await bench.text("b")] == ["1", "2"]
        assert (a.status, a.wanted_packages, ran.exists()) == ("loaded", (), True)
        await bench.next_event(ProblemSolved)
        steps = [e.message for e in bench.events if getattr(e, "status", "") == "installing"]
        assert "Unpacking thing" in steps

    save(folder, "a", "thing>=2")
    (folder.path / "b.py").unlink()
    async with folder.open(watch=True) as bench:
        assert folder.source.plugin("a").wanted_packages == ("thing>=2",)
        assert await bench.text("a") == "1"
        Choices(folder.cache / "choices").allow("a", ["thing>=2"])  # as the command line does
        await bench.next_event(ProblemSolved)
        await eventually(lambda: folder.source.plugin("a").status == "loaded")
        assert await bench.text("a") == "2"
    async with folder.open():
        assert installed(folder) == ["thing-2.dist-info"]


async def test_a_plugin_gets_its_own_copy_of_a_library_that_the_worker_uses(folder):
    text = inspect.getsource(annotated_types) + "\nVERSION = 'its own'"
    save(folder, "a", "annotated-types", module="annotated_types")
    preinstall(folder, "a", "annotated-types", "annotated_types.py", text)
    save(folder, "b", "pydantic<2", module="pydantic")
    preinstall(folder, "b", "pydantic<2", "pydantic.py", "VERSION = '1'")
    async with folder.open() as bench:
        assert await bench.text("a") == "its own"
        assert "a version of pydantic on which" in folder.source.plugin("b").error


async def test_another_python_installs_again_without_asking(folder, wheels, monkeypatch):
    build(wheels, "thing", "2")
    save(folder, "a", "thing")
    with monkeypatch.context() as earlier:
        earlier.setattr(sys.implementation, "cache_tag", "an-older-python")
        preinstall(folder, "a", "thing", "thing.py", "VERSION = '1'")
    async with folder.open() as bench:
        assert await bench.text("a") == "2"
    assert len(list(folder.cache.glob("packages/*/*/thing.py"))) == 1


@pytest.mark.parametrize("how", ["cancel", "quit"])
async def test_an_install_that_is_stopped_leaves_nothing(folder, index, how):
    index.listen()
    save(folder, "a", "thing")
    loop = asyncio.get_running_loop()
    async with folder.open() as bench:
        allowing = asyncio.create_task(folder.source.allow_packages("a", ["thing"]))
        connection, _ = await loop.sock_accept(index)
        if how == "cancel":
            bench.events.clear()
            allowing.cancel()
            await eventually(lambda: folder.source.plugin("a").wanted_packages)
            assert (await bench.next_event(PluginUpdated)).tools == ()
    with connection:
        while await loop.sock_recv(connection, 4096):  # until pip has gone
            pass
    with pytest.raises(asyncio.CancelledError if how == "cancel" else PluginError):
        await allowing
    await eventually(lambda: not list(folder.cache.glob("packages/*")))
    assert Choices(folder.cache / "choices").allows("a", ["thing"]) is (how == "quit")


async def test_a_package_that_must_be_built_fails_until_there_is_a_wheel(folder, wheels):
    (wheels / "thing-1.tar.gz").touch()
    save(folder, "a", "thing")
    async with folder.open() as bench:
        with pytest.raises(PluginError, match="no wheel of thing for Python"):
            await folder.source.allow_packages("a", ["thing"])
        assert folder.source.plugin("a").status == "failed"
        assert "No matching distribution" in folder.source.plugin("a").output
        build(wheels, "thing", "1")
        folder.source.reload("a")
        await folder.source.plugin("a").settled()
        assert await bench.text("a") == "1"


async def failure(tmp_path, *packages):
    environments = Environments(tmp_path / "packages")
    place = environments.place(tmp_path / "a.py", packages)
    with pytest.raises(PluginError) as caught:
        await Installation(tmp_path / "a.py", packages, environments, Output()).run(place, print)
    assert not place.exists()
    return str(caught.value)


async def test_meanwhile_is_not_installed_for_another_package_and_a_conflict_is_named(
    tmp_path, wheels
):
    build(wheels, "meanwhile", "1")
    build(wheels, "helper", "1", requires="meanwhile")
    build(wheels, "thing", "1")
    build(wheels, "picky", "1", requires="thing>1")
    ours, conflict = await asyncio.gather(
        failure(tmp_path, "helper"), failure(tmp_path, "picky", "thing==1")
    )
    assert "needs a package named meanwhile" in ours
    assert "picky 1 depends on thing>1" in conflict


async def test_no_network(tmp_path, index):
    assert "index cannot be reached" in await failure(tmp_path, "thing")


def test_only_the_draft_of_a_process_that_has_ended_is_swept(tmp_path):
    environments = Environments(tmp_path)
    (tmp_path / "draft-99999999-x").mkdir()
    with environments.draft() as ours:
        environments.sweep({})
        assert list(tmp_path.glob("draft-*")) == [ours]
