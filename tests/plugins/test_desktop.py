import pytest

from meanwhile.testing import Bench
from plugins import desktop
from tests.fakes.desktop_programs import DesktopPrograms
from tests.support.tool_bench import eventually
from tests.support.virtual_audio import virtual_sound_card


@pytest.fixture
def programs(tmp_path, monkeypatch):
    programs = DesktopPrograms(tmp_path / ".bin", monkeypatch)
    programs.install("xdg-open")
    programs.install("gio")
    return programs


@pytest.fixture
def say(tmp_path):
    bench = Bench(desktop.tools, settings={"folders": [str(tmp_path)]})

    async def say(tool, **arguments):
        return (await bench.call(tool, **arguments)).text

    return say


def make(path, text="", mode=0o644):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(mode)
    return path


async def test_the_volume_of_a_real_sound_server(say, monkeypatch):
    with virtual_sound_card() as card:
        for name in ("PULSE_SERVER", "PULSE_COOKIE", "PULSE_CLIENTCONFIG"):
            monkeypatch.setenv(name, card.env[name])
        await say("media_volume_set", level=95)
        assert await say("media_volume_change", change="up") == "Volume 100 percent."
        await say("media_volume_change", change="mute")
        await say("media_volume_change", change="down")
        assert await say("media_volume_get") == "The volume is 90 percent, and muted."
        await say("media_volume_change", change="unmute")
        assert card.pactl("get-sink-mute", "speaker").stdout == "Mute: no\n"
        await say("media_volume_change", change="mute")
        bench = Bench(desktop.tools)
        await bench.undo(await bench.call("media_volume_set", level=20))
        assert await say("media_volume_get") == "The volume is 90 percent, and muted."


async def test_a_missing_helper_is_named(say, programs, monkeypatch):
    assert "xclip or xsel" in await say("clipboard_read")
    assert "playerctl" in await say("media_control", action="next")
    assert "pactl or wpctl" in await say("media_volume_get")
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    assert "wl-copy" in await say("clipboard_write", text="x")


async def test_wayland_and_pipewire(say, programs, monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    programs.install("wl-copy", f"cat > '{tmp_path}/copied'")
    programs.install("wl-paste", f"cat '{tmp_path}/copied'")
    programs.install("wpctl", "echo 'Volume: 0.35 [MUTED]'")
    await say("clipboard_write", text="--café $(x)")
    assert await say("clipboard_read") == "The clipboard says: --café $(x)"
    assert await say("media_volume_get") == "The volume is 35 percent, and muted."


async def test_a_copy_is_undone_without_storing_what_it_replaced(programs, monkeypatch, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", "none")
    board, bench = make(tmp_path / "copied", "swordfish"), Bench(desktop.tools)
    programs.install("wl-copy", f"cat > '{board}'")
    programs.install("wl-paste", f"cat '{board}'")
    copy = await bench.call("clipboard_write", text="tea")
    assert (board.read_text(), "swordfish" in repr(copy)) == ("tea", False)
    await bench.undo(copy)
    assert board.read_text() == "swordfish"
    copy = await bench.call("clipboard_write", text="tea")
    board.write_text("newer")
    assert ((await bench.undo(copy)).status, board.read_text()) == ("error", "newer")


async def test_a_few_letters_open_nothing_and_a_part_of_a_name_runs_nothing(
    say, programs, tmp_path
):
    make(tmp_path / "education.pdf")
    make(tmp_path / "setup_remover.sh", "#!/bin/sh", 0o755)
    assert "no file called cat" in await say("file_open", name="cat")
    assert "no file called setup" in await say("file_run", name="setup")
    assert programs.calls == []


async def test_a_helper_that_fails_is_not_taken_for_success(say, programs):
    programs.install("playerctl", "echo No players found >&2; exit 1")
    programs.install("xclip", "echo 'Error: target STRING not available' >&2; exit 1")
    assert "No media player" in await say("media_control", action="pause")
    assert await say("clipboard_read") == "The clipboard holds no text."
    assert "xclip failed" in await say("clipboard_write", text="x")


async def test_files_are_found_and_opened_by_their_spoken_names(say, programs, tmp_path):
    resume = make(tmp_path / "Work/Résumé_2026.pdf")
    for name in ("Work/plan.txt", "Home/plan.txt", ".cache/resume.pdf"):
        make(tmp_path / name)
    assert await say("file_find", name="my resume") == "I found Résumé_2026.pdf in Work."
    assert "2 files match" in await say("file_open", name="plan")
    for name in ("resume", "plan in home", "work"):
        await say("file_open", name=name)
    opened = [resume, tmp_path / "Home/plan.txt", tmp_path / "Work"]
    await eventually(lambda: len(programs.calls) == 3)
    assert sorted(programs.calls) == sorted(f"xdg-open {path}" for path in opened)


@pytest.mark.parametrize(
    ("name", "text", "mode"),
    [
        *[(f"a.{kind}", "", 0o644) for kind in ("desktop", "LNK", "bat", "py", "pdf.exe", "docm")],
        ("a.app/Contents/x", "", 0o644),
        ("a", "", 0o644),
        ("a.txt", "", 0o755),
        ("a.txt", "#!/bin/sh", 0o644),
        ("a.pdf", "# x\n[Desktop Entry]", 0o644),
    ],
)
async def test_what_may_run_code_is_refused_also_behind_a_symlink(
    say, programs, tmp_path, name, text, mode
):
    make(tmp_path / name, text, mode)
    target = tmp_path / name.partition("/")[0]
    (tmp_path / "holiday.jpg").symlink_to(target)
    for spoken in (str(target), "holiday"):
        assert "ask for your approval" in await say("file_open", name=spoken)
    assert programs.calls == []


async def test_a_program_runs_through_the_tool_that_asks(say, tmp_path):
    make(tmp_path / "setup.sh", "#!/bin/sh\n: > ran", 0o755)
    assert await say("file_run", name="setup") == "Started."
    await eventually((tmp_path / "ran").exists)


async def test_an_app_is_found_by_name_or_kind(say, programs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "none"))
    entry = "[Desktop Entry]\nName=Firefox\nGenericName=Web Browser\nExec=firefox %u"
    launcher = make(tmp_path / "applications/ff.desktop", entry)
    make(tmp_path / "applications/broken.desktop", "what")
    assert await say("open_app", name="fire fox") == "Starting Firefox."
    assert await say("open_app", name="browser") == "Starting Web Browser."
    assert "no app" in await say("open_app", name="garage")
    await eventually(lambda: programs.calls == [f"gio launch {launcher}"] * 2)


async def test_of_two_apps_the_user_picks_one(programs, tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_DATA_DIRS", str(tmp_path / "none"))
    for name in ("Calc", "Writer"):
        entry = f"[Desktop Entry]\nName=Office {name}\nExec=office"
        launcher = make(tmp_path / f"applications/{name}.desktop", entry)
    running = Bench(desktop.tools).start("open_app", name="office")
    await running.answer("writer")
    assert (await running).text == "Starting Office Writer."
    await eventually(lambda: programs.calls == [f"gio launch {launcher}"])


async def test_only_web_and_mail_links_open(say, programs):
    refused = [
        "file:///a",
        "javascript:a()",
        "smb://a.test",
        "--help",
        "/a",
        "http://[",
        "the door",
    ]
    for url in refused:
        assert "only http, https and mailto" in await say("open_link", url=url)
    assert "may hold only" in await say("open_link", url="mailto:a@b.test?Attach=/a")
    for url in ("site dot test", 'HTTP://a.test/"b c', "mailto:a@b.test?subject=Hi"):
        await say("open_link", url=url)
    await eventually(lambda: len(programs.calls) == 3)
    assert {call.removeprefix("xdg-open ") for call in programs.calls} == {
        "https://site.test",
        "http://a.test/%22b%20c",
        "mailto:a@b.test?subject=Hi",
    }
