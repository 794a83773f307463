"""The program behind packaging/check-deb: the life of the Linux packages on a bare Debian."""

import argparse
import contextlib
import json
import os
import secrets
import shutil
import socket
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np
import platformdirs
import psutil
import soundfile
from huggingface_hub.constants import HF_ASSETS_CACHE
from websockets.sync.client import connect

from tests.end_to_end.driver import PATIENCE, ROOT, recording_of, still_running, virtual_screen
from tests.packaging.bare_root import HOME, USER_ID, BareRoot, run
from tests.support.runtimes import with_a_fault
from tests.support.virtual_audio import virtual_sound_card

VERSION = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
LARGEST_DEB = 250e6
IDLE_SECONDS = 10
REQUEST = "How big is the archive?"
ANSWER = "The archive holds 3.0 MB."
BACK_ENDS = "/opt/meanwhile/runtime/lib/ggml"
EXPECTED = ("plugin", "microphone")
"""Problems: one plugin is broken on purpose, and the virtual microphone is perfectly silent."""

SIZES = """\
# /// script
# dependencies = ["humanize"]
# ///
import csv, html.parser, os, sqlite3, subprocess, zoneinfo

import humanize

from meanwhile import Tools

tools = Tools()


@tools.action("Say how big the archive is", phrases=["how big is the archive"])
def archive_size() -> str:
    assert os.getuid() != 0 and "LD_LIBRARY_PATH" not in os.environ
    zoneinfo.ZoneInfo("Europe/Oslo")
    size = subprocess.check_output(["expr", "1000000", "*", "3"])
    return f"The archive holds {humanize.naturalsize(int(size))}."
"""


class Window:
    """The real window, followed through the remote interface."""

    def __init__(self, root, command, stack):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        self.events, self._started = [], time.monotonic()
        self.process = psutil.Popen(root.user_command(*command, "--serve", str(port)))
        stack.callback(self._quit)
        search = ["xdotool", "search", "--onlyvisible", "--name", "Meanwhile"]
        self._retry(lambda: subprocess.check_output(search, env=os.environ | root.variables))
        self.shown_after = time.monotonic() - self._started
        url = f"ws://127.0.0.1:{port}/events?token={root.variables['MEANWHILE_SERVE_TOKEN']}"
        self._socket = stack.enter_context(self._retry(lambda: connect(url, max_queue=None)))
        self.until("state_changed", state="listening")
        self.listening_after = time.monotonic() - self._started

    def _retry(self, attempt):
        while True:
            with contextlib.suppress(subprocess.CalledProcessError, ConnectionRefusedError):
                return attempt()
            assert self.process.poll() is None, "The app ended."
            assert time.monotonic() < self._started + PATIENCE, "The app did not come up."
            time.sleep(0.05)

    def until(self, kind, /, **fields):
        while True:
            try:
                event = json.loads(self._socket.recv(PATIENCE))
            except TimeoutError:
                raise AssertionError(f"No {kind} {fields} came after: {self.events}") from None
            self.events.append(event)
            event = event.get("update", event)
            assert event["type"] != "problem" or event["source"].startswith(EXPECTED), event
            if event["type"] == kind and fields.items() <= event.items():
                return event

    def family(self):
        return [self.process, *self.process.children(recursive=True)]

    def _quit(self):
        if self.process.poll() is None:
            family = self.family()
            self.process.terminate()
            assert self.process.wait(PATIENCE) == 0
            assert not still_running(family[1:])


def speak_to(root, card, command):
    """Asks for the plugin aloud, prints how the app started, and returns the files it maps."""
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        window = Window(root, command, stack)
        with card.record(scratch / "heard.wav"):
            card.speak(recording_of(REQUEST, scratch))
            heard = window.until("user_said")["text"]
            reply = window.until("tool_reply_updated", kind="result", status="completed")
        assert reply["heard"], reply
        assert reply["text"] == ANSWER, reply
        samples, rate = soundfile.read(scratch / "heard.wav")
        assert np.count_nonzero(abs(samples) > 0.01) > 0.7 * rate, "The speaker stayed silent."
        print(f"  It heard {heard!r} and said {reply['text']!r}")
        print(f"  Window after {window.shown_after:.1f} s,", end=" ")
        print(f"listening after {window.listening_after:.1f} s")
        time.sleep(IDLE_SECONDS)
        memory = [process.memory_full_info() for process in window.family()]
        print(f"  Idle memory of {len(memory)} processes:", end=" ")
        print(f"{sum(m.pss for m in memory) / 1e6:.0f} MB proportional,", end=" ")
        print(f"{sum(m.rss for m in memory) / 1e6:.0f} MB resident")
        return {mapped.path for process in window.family() for mapped in process.memory_maps()}


def furnish(root, card, screen):
    """Gives the user a screen, a sound card and this computer's models."""
    root.variables |= screen | {n: v for n, v in card.env.items() if os.environ.get(n) != v}
    root.variables["MEANWHILE_SERVE_TOKEN"] = secrets.token_hex()
    root.variables |= {
        n: v for n, v in os.environ.items() if n.startswith(("HF_HUB_D", "MEANWHILE_SERVER_"))
    }
    root.mount("/tmp/.X11-unix", "/tmp/.X11-unix")
    root.mount(card.folder, card.folder)
    run("chmod", "-R", "a+rX", card.folder)

    models = f"{HOME}/.cache/huggingface/assets/meanwhile"
    root.as_user("mkdir", "-p", models, f"{HOME}/.local/share/meanwhile/plugins")
    for manifest in Path(HF_ASSETS_CACHE).glob("meanwhile/*/manifest.json"):
        root.mount(manifest.parent, f"{models}/{manifest.parent.name}", read_only=True)
    for refusal in Path(HF_ASSETS_CACHE).glob("meanwhile/*.refused"):
        os.chown(shutil.copy2(refusal, root.inside(models)), USER_ID, USER_ID)


def check_plugin_packages(root):
    plugins = root.home / ".local/share/meanwhile/plugins"
    for name, code in {"sizes.py": SIZES, "absent.py": "import no_such_package\n"}.items():
        (plugins / name).write_text(code)
        os.chown(plugins / name, USER_ID, USER_ID)
    root.as_user("meanwhile", "plugins", "allow", "sizes", "--yes")
    listing = subprocess.run(
        root.user_command("meanwhile", "plugins", "list", "--json"), capture_output=True, text=True
    )
    errors = {p["plugin"]: p["error"] for p in map(json.loads, listing.stdout.splitlines())}
    assert "no_such_package" in errors.pop("absent")
    assert "sizes" in errors
    assert not any(errors.values()), errors


def tuned_runtime():
    """On a processor with nothing newer, the trials would never choose one of these."""
    return "avx512" if "avx512_vnni" in Path("/proc/cpuinfo").read_text() else "avx2"


def check_fallback(root, options):
    """Makes the tuned back ends fault as AMX can, and has `doctor` talk to the model."""
    for back_end in root.inside(BACK_ENDS).glob("libggml-cpu-*"):
        back_end.write_bytes(with_a_fault(back_end))
    forced = ["env", f"MEANWHILE_RUNTIME={tuned_runtime()}"]
    doctor = root.user_command(*forced, "meanwhile", "doctor", *options)
    report = subprocess.run(doctor, capture_output=True, text=True).stdout
    assert "ok      engine local, reply" in report, report
    assert "runtime: standard\n" in report, report
    assert "it failed (illegal instruction)" in report, report
    print("  The model replied on the standard runtime")


def users_files(root):
    folders = [root.home / ".local", root.home / ".config"]
    files = {p: p.read_bytes() for folder in folders for p in folder.rglob("*") if p.is_file()}
    assert any(path.name == "sizes.py" for path in files)
    return files


def check(root, card, deb, archive, options):
    print("Installing the .deb")
    assert not root.pythons()
    root.apt("update")
    root.apt("install", deb)
    root.trust_what_this_computer_trusts()
    shutil.copy(ROOT / "packaging" / "self_test.py", root.inside("/tmp"))
    root.as_user("/opt/meanwhile/runtime/bin/python3", "-I", "/tmp/self_test.py")
    for path in ("applications/meanwhile.desktop", "icons/hicolor/256x256/apps/meanwhile.png"):
        assert root.inside(f"/usr/share/{path}").is_file()
    assert "piper" in root.inside("/usr/share/doc/meanwhile/copyright").read_text()
    check_plugin_packages(root)
    print("First start")
    speak_to(root, card, ["meanwhile", *options])
    print(f"A crash of the {tuned_runtime()} runtime")
    check_fallback(root, options)

    before = users_files(root)
    root.apt("install", "--reinstall", deb)  # dpkg takes the steps of an upgrade
    assert users_files(root) == before
    print(f"Cold start, after an upgrade, on the {tuned_runtime()} runtime")
    root.forget_cached_files()
    mapped = speak_to(
        root, card, ["env", f"MEANWHILE_RUNTIME={tuned_runtime()}", "meanwhile", *options]
    )
    assert any(f"{BACK_ENDS}/libggml-cpu-" in path for path in mapped)
    assert not root.pythons()

    before = users_files(root)
    root.apt("purge", "meanwhile", "libportaudio2", "libxcb-cursor0", "libxcb-util1")
    assert users_files(root) == before
    assert not root.inside("/opt/meanwhile").exists()
    print("Removed, with the user's files untouched. The portable archive, with no PortAudio")
    root.as_user("mkdir", "my apps")
    run("tar", "--extract", "--file", archive, "--directory", root.home / "my apps")
    speak_to(root, card, [f"{HOME}/my apps/meanwhile/meanwhile", *options])
    assert not root.pythons()


def main():
    parser = argparse.ArgumentParser(prog="packaging/check-deb")
    parser.add_argument("--packages", type=Path, default=ROOT / "dist", metavar="FOLDER")
    parser.add_argument("--model", metavar="NAME", help="the language model, if not the default")
    arguments = parser.parse_args()
    deb = arguments.packages / f"meanwhile_{VERSION}_amd64.deb"
    archive = arguments.packages / f"meanwhile-{VERSION}-linux-x86_64.tar.zst"
    for package in (deb, archive):
        if not package.exists():
            parser.error(f"there is no {package}. Run packaging/build first")
        print(f"{package.name}: {package.stat().st_size / 1e6:.0f} MB")
    kilobytes = int(run("dpkg-deb", "--field", deb, "Installed-Size"))
    print(f"Installed: {kilobytes * 1024 / 1e6:.0f} MB")

    root = BareRoot(platformdirs.user_cache_path("meanwhile-packaging") / "check")
    root.mount(arguments.packages, "/packages", read_only=True)
    options = ["--engine", "local", *(["--model", arguments.model] if arguments.model else [])]
    with virtual_screen() as screen, virtual_sound_card() as card:
        furnish(root, card, screen)
        check(root, card, f"/packages/{deb.name}", archive, options)
    assert deb.stat().st_size < LARGEST_DEB, "The .deb is over its target size."
    print("Passed, and the root still has no Python.")


if __name__ == "__main__":
    main()
