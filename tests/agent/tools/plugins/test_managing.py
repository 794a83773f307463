import pytest

from meanwhile import PluginUpdated
from meanwhile.tools.plugins import pool, reader
from meanwhile.tools.plugins.dropped import AlreadyInstalledError, copy_in
from meanwhile.tools.plugins.files import PluginError
from meanwhile.tools.plugins.folder import PluginFolder
from meanwhile.tools.plugins.output import KEPT_BYTES
from tests.support.plugin_folder import HEAD, tool
from tests.support.tool_bench import eventually, tool_bench


async def test_a_disabled_plugin_is_never_imported_and_stays_off(folder, tmp_path):
    ran = tmp_path / "ran"
    folder.save("a.py", tool("a", "return os.getpid()"))
    async with folder.open() as bench:
        first = await bench.text("a")
        folder.source.reload("a")
        await folder.source.plugin("a").settled()
        assert await bench.text("a") != first
        folder.source.set_enabled("a", False)
        await eventually(lambda: not bench.runner.specs)
        with pytest.raises(PluginError, match=r"no plugin named b\. The plugins are: a"):
            folder.source.reload("b")
    folder.save("a.py", f"open({str(ran)!r}, 'w')\n" + tool("a", "return 'on'"))
    async with folder.open() as bench:
        assert (await bench.next_event(PluginUpdated)).status == "disabled"
        folder.source.reload("a")
        await folder.source.plugin("a").settled()
        assert not ran.exists()
        folder.source.set_enabled("a", True)
        await folder.source.plugin("a").settled()
        assert await bench.text("a") == "on"


@pytest.mark.parametrize("forks", [True, False])
async def test_output_is_kept_for_each_plugin_and_still_shown(folder, capfd, monkeypatch, forks):
    monkeypatch.setattr(pool, "FORKS", forks)
    folder.save("a.py", tool("a", "print('x' * 50_000, 'é'); 1 / 0"))
    folder.save("b.py", "print('loading b')\n" + tool("b", "pass"))
    async with folder.open() as bench:
        a, b = folder.source.plugins
        await bench.call("a")
        await eventually(lambda: "ZeroDivisionError" in a.output)
    assert "x é\n" in a.output
    assert len(a.output) <= KEPT_BYTES
    assert b.output == "loading b\n"
    assert "x é" in capfd.readouterr().err


async def test_specs_and_facilities_reach_a_plugin_also_from_the_cache(
    folder, tmp_path, monkeypatch
):
    monkeypatch.setenv("MEANWHILE_HOME", str(tmp_path))
    for name in "ab":
        folder.save(
            f"{name}.py",
            f"""
class Settings(PluginSettings):
    step: int = 1
@tools.action("Count", phrases=[("count", {{"by": 2}})])
def {name}(storage: Storage, settings: Settings, by: int = 1):
    storage["n"] = storage.get("n", 0) + by * settings.step
    return storage["n"]
""",
        )
    for expected in ("1", "2"):
        source = PluginFolder([tmp_path / "empty", folder.path], folder.cache, watch=False)
        async with tool_bench(source) as bench:
            plugin = source.plugin("a")
            assert plugin.builtin
            assert plugin.tools[0].phrases == (("count", {"by": 2}),)
            assert plugin.settings_schema["properties"].keys() == {"step"}
            assert [await bench.text("a"), await bench.text("b")] == [expected, expected]


async def test_plugins_that_are_read_together_do_not_harm_each_other(folder, monkeypatch):
    monkeypatch.setattr(reader, "PATIENCE", 0.2)
    folder.save("a b.py", tool("first", "pass"))
    folder.save("a_b.py", tool("second", "pass"))
    for name in "cdef":
        folder.save(f"{name}1.py", "os.environ['MARK'] = '1'\n" + tool(name, "pass"))
        folder.save(
            f"{name}2.py", tool(name * 2, "pass").replace("'A tool'", "os.getenv('MARK', '0')")
        )
    folder.save("dies.py", "os._exit(3)")
    folder.save("slow.py", "time.sleep(0.3)\n" + tool("slow", "pass"))
    async with folder.open() as bench:
        described = {spec.name: spec.description for spec in bench.runner.specs}
        assert described.keys() >= {"first", "second", "slow"}
        assert [described[name * 2] for name in "cdef"] == ["0"] * 4
        assert "exit status 3" in folder.source.plugin("dies").error


async def test_a_dropped_plugin_loads_and_replaces_only_when_told_to(folder, tmp_path):
    (tmp_path / "a.py").write_text(HEAD + tool("a", "return 'file'"))
    (tmp_path / "a").mkdir()
    (tmp_path / "a/__init__.py").write_text(HEAD + tool("a", "return 'package'"))
    (tmp_path / ".mcp.json").write_text("{}")
    async with folder.open() as bench:
        source = folder.source
        assert await source.install(tmp_path / "a.py") == folder.path / "a.py"
        await source.install(tmp_path / ".mcp.json")
        with pytest.raises(AlreadyInstalledError, match=r"a\.py is already in"):
            await source.install(tmp_path / "a")
        await source.plugin("a").settled()
        assert await bench.text("a") == "file"
        await source.install(tmp_path / "a", replace=True)
        await source.plugin("a").settled()
        assert await bench.text("a") == "package"
        assert [(each.name, each.builtin) for each in source.plugins] == [("a", False)]
    assert sorted(each.name for each in folder.path.iterdir()) == [".mcp.json", "a"]


@pytest.mark.parametrize(
    ("name", "fault"),
    [
        ("missing.py", "does not exist"),
        ("a.zip", "is not a plugin"),
        ("_a.py", "would be ignored"),
        ("plain", "only if it has an __init__.py"),
        ("outer", "holds the plugin folder"),
        ("outer/plugins/a.py", "in the plugin folder already"),
        ("a", "cannot be copied"),
    ],
)
def test_what_cannot_be_installed_says_why_and_changes_nothing(tmp_path, name, fault):
    files = "a.zip _a.py plain/a.py outer/__init__.py outer/plugins/a.py a/__init__.py"
    for file in files.split():
        (tmp_path / file).parent.mkdir(exist_ok=True)
        (tmp_path / file).touch()
    (tmp_path / "a/link.py").symlink_to("nowhere")
    with pytest.raises(PluginError, match=fault):
        copy_in(tmp_path / name, tmp_path / "outer/plugins", replace=True)
    assert [each.name for each in (tmp_path / "outer/plugins").iterdir()] == ["a.py"]


async def test_two_settings_classes_are_refused(folder):
    classes = "class A(PluginSettings):\n    a: int\nclass B(PluginSettings):\n    b: int\n"
    folder.save("two.py", classes + tool("a", "pass", "s: A") + tool("b", "pass", "s: B"))
    async with folder.open():
        assert "a and b take different settings classes" in folder.source.plugin("two").error
