"""Plugin files as people save them."""

from types import SimpleNamespace

import pytest

from meanwhile import PluginUpdated, Problem
from meanwhile.tools.plugins import files
from meanwhile.tools.plugins.files import PluginError, find_plugins, read_code
from meanwhile.tools.plugins.requirements import declared_packages
from tests.support.plugin_folder import tool
from tests.support.tool_bench import eventually

TEXT = '# /// script\n# dependencies = ["a"]\n# ///\nx = "café"\n'


def read(folder, name):
    return read_code(name, find_plugins([folder])[name])


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le"])
def test_encodings_and_line_ends(tmp_path, encoding, newline):
    (tmp_path / "a.py").write_text(f"\ufeff{TEXT}", encoding, newline=newline)
    code = read(tmp_path, "a")
    assert list(code.files.values()) == [TEXT]
    assert declared_packages(code) == ("a",)


def test_a_legacy_encoding_is_windows_1252_unless_declared(tmp_path):
    (tmp_path / "a.py").write_text(TEXT, "cp1252")
    (tmp_path / "b.py").write_text("# coding: cp1251\n# чай", "cp1251")
    assert list(read(tmp_path, "a").files.values()) == [TEXT]
    assert "чай" in read(tmp_path, "b").files[str(tmp_path / "b.py")]


def test_backups_and_other_files_are_no_plugins(tmp_path):
    for name in [
        *["a.py~", "#a.py#", ".a.py.swp", "._a.py", "a.py.bak", "a.bak.py", "a.py___jb_tmp___"],
        *["flycheck_a.py", "a_flymake.py", "a.sync-conflict-1.py", "a (conflicted copy).py"],
        *["pack.bak/__init__.py", "servers.json", "data/notes.txt"],
        *["cafe\u0301 au lait.py", "LOUD.PY", "old.py", "backup.py"],
    ]:
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    assert find_plugins([tmp_path]).keys() == {"café au lait", "LOUD", "old", "backup"}


def test_links_are_followed_but_not_for_ever(tmp_path):
    plugins, package, shared = tmp_path / "plugins", tmp_path / "package", tmp_path / "shared"
    for each in (plugins, package, shared):
        each.mkdir()
    (package / "__init__.py").touch()
    (shared / "part.py").touch()
    (package / "shared").symlink_to(shared)
    (package / "loop").symlink_to(package)
    (plugins / "pack").symlink_to(package)
    (plugins / "gone.py").symlink_to("nowhere.py")
    paths = [plugins / "pack/__init__.py", plugins / "pack/shared/part.py"]
    assert list(read(plugins, "pack").files) == [str(file) for file in paths]
    with pytest.raises(PluginError, match=r"It is a link to nowhere\.py"):
        read(plugins, "gone")


async def test_a_linked_file_a_librarys_name_a_clash_and_a_huge_result(folder):
    folder.save("_real.py", tool("a", "return 'old'"))
    (folder.path / "link.py").symlink_to("_real.py")
    folder.save("json.py", "import json\n" + tool("big", "return json.dumps('x' * 50_000_000)"))
    folder.save("twin.py", tool("big", "pass"))
    async with folder.open(watch=True) as bench:
        clash = (await bench.next_event(Problem)).message
        assert all(part in clash for part in ("Two tools are named big", "json.py", "twin.py"))
        result = await bench.text("big")
        assert len(result) == 4000
        assert "50,000,002" in result
        folder.save("_real.py", tool("b", "return 'new'"))
        await eventually(lambda: "b" in [spec.name for spec in bench.runner.specs])
        assert await bench.text("b") == "new"


async def test_a_name_that_is_not_utf_8_gives_events_that_can_be_sent(folder, monkeypatch):
    """The folder is made up, as macOS allows no such name."""
    path = str(folder.path / "caf\udce9.py")
    monkeypatch.setattr(files, "_entries", lambda _: [("caf\udce9.py", SimpleNamespace(path=path))])
    monkeypatch.setattr(files, "_stamps", lambda *_: [(path, 0, 0, 0, 0)])
    async with folder.open() as bench:
        assert "cannot be read" in (await bench.next_event(PluginUpdated)).model_dump_json()
        assert "cannot be read" in (await bench.next_event(Problem)).model_dump_json()
