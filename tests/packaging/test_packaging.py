"""What can be checked without a build. packaging/check-deb tries the real thing."""

import os
import plistlib
import runpy
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from meanwhile_packaging import backends, icon, linux, notices, runtime
from meanwhile_packaging.project import PACKAGING, BuildError
from PySide6.QtGui import QImage

from meanwhile.engines.models.catalog import CATALOG


def installed(site_packages, fields, files=()):
    info = site_packages / "part-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: part\nVersion: 1.0\n{fields}")
    (info / "RECORD").write_text("".join(f"{file},,\n" for file in files))
    for file in files:
        (site_packages / file).parent.mkdir(parents=True, exist_ok=True)
        (site_packages / file).write_text(file)
    return site_packages


def test_every_model_and_voice_has_a_notice():
    words = (PACKAGING / "notices" / "models.txt").read_text("utf-8").replace(",", " ").split()
    wanted = {s.repo for models in CATALOG.values() for model in models for s in model.sources}
    voices = [source for voice in CATALOG["voice"] for source in voice.sources]
    wanted |= {Path(s.files[0]).stem for s in voices if "piper" in s.repo}  # each has its own terms
    assert wanted - set(words) == set()


def test_licence_files_are_gathered_from_anywhere_in_a_wheel(tmp_path):
    files = ["part-1.0.dist-info/LICENSE", "part/data/COPYING", "part/license.py", "part/a.txt"]
    site_packages = installed(tmp_path / "site", "License-Expression: MIT\n", files)
    notices.collect_from_wheels(site_packages, tmp_path / "licences")
    gathered = {path.read_text() for path in (tmp_path / "licences" / "part-1.0").iterdir()}
    assert gathered == {"MIT\n", *files[:2]}


def test_a_wheel_with_no_licence_stops_the_build(tmp_path):
    with pytest.raises(BuildError, match="part states no licence"):
        notices.collect_from_wheels(installed(tmp_path / "site", ""), tmp_path / "licences")


def test_faster_whisper_wants_pyav_only_to_decode(tmp_path, monkeypatch):
    original = Path(find_spec("faster_whisper").origin).with_name("audio.py")
    module = Path(shutil.copy(original, tmp_path))
    runtime.defer_pyav(module)
    monkeypatch.setitem(sys.modules, "av", None)
    decode_audio = runpy.run_path(module)["decode_audio"]
    with pytest.raises(ModuleNotFoundError, match="av"):
        decode_audio("speech.mp3")
    with pytest.raises(BuildError, match="has changed"):
        runtime.defer_pyav(module)


def test_the_deb_depends_on_what_a_checkout_needs_and_not_on_python():
    depends = linux.debian_dependencies()
    assert {"libportaudio2", "libxcb-cursor0", "ca-certificates"} <= set(depends)
    assert not [name for name in depends if "python" in name]


def test_the_launcher_finds_its_python_through_a_link_and_keeps_the_users_out(tmp_path):
    python = tmp_path / "my apps" / "runtime" / "bin" / "python3"
    python.parent.mkdir(parents=True)
    python.write_text('#!/bin/sh\nprintf "%s|" "$PYTHONHOME$PYTHONPATH" "$@"')
    python.chmod(0o755)
    launcher = shutil.copy(PACKAGING / "linux" / "meanwhile", tmp_path / "my apps")
    (tmp_path / "link").symlink_to(launcher)
    env = {"PYTHONHOME": "/theirs", "PYTHONPATH": "/theirs", "PATH": os.defpath}
    output = subprocess.check_output([tmp_path / "link", "ask", "a b"], env=env, text=True)
    assert output == "|-I|-m|meanwhile_app|ask|a b|"


def test_the_mac_app_may_use_the_microphone():
    information, entitlements = (
        plistlib.loads((PACKAGING / "macos" / name).read_bytes())
        for name in ("Info.plist", "entitlements.plist")
    )
    assert information["NSMicrophoneUsageDescription"]
    assert entitlements["com.apple.security.device.audio-input"] is True


@pytest.mark.parametrize(("name", "size"), [("a.png", 256), ("a.ico", 256), ("a.icns", 512)])
def test_the_icon_is_drawn_for_each_system(name, size, tmp_path):
    if name.endswith(".icns"):
        icon.draw_for_mac(tmp_path / name)
    else:
        icon.draw(tmp_path / name, size)
    image = QImage(str(tmp_path / name))
    assert image.width() == size
    assert image.pixelColor(0, 0).alpha() == 0
    assert image.pixelColor(size // 2, size // 2).alpha() == 255


@pytest.mark.parametrize(
    ("npm", "cause"),
    [("echo offline >&2; exit 1", "offline"), ('echo other >"$4/a.tgz"', "expected SHA-256")],
)
def test_a_checkout_goes_on_without_back_ends_that_are_missing_or_changed(
    npm, cause, tmp_path, monkeypatch, capsys
):
    (tmp_path / "npm").write_text(f"#!/bin/sh\n{npm}\n")
    (tmp_path / "npm").chmod(0o755)
    (tmp_path / backends.FOLDER / "of another version").mkdir(parents=True)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    backends.main()
    assert cause in capsys.readouterr().err
    assert not list((tmp_path / "lib").iterdir())
