"""The app works outside the checkout, installed from a wheel or from a git URL."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.end_to_end.driver import ROOT

pytestmark = [pytest.mark.models, pytest.mark.timeout(600)]


def uv(*arguments):
    program = os.environ.get("UV") or shutil.which("uv")
    assert program, "This test needs uv. tests/run provides it."
    subprocess.run([program, "--quiet", *arguments], check=True)


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_answers(source, tmp_path, tmp_path_factory):
    requirement = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        uv("build", "--out-dir", tmp_path, ROOT)  # by way of the sdist
        [requirement] = tmp_path.glob("*.whl")
    venv = tmp_path / "venv"
    uv("venv", "--python", sys.executable, venv)
    uv("pip", "install", "--python", venv, "--constraints", ROOT / "constraints.txt", requirement)
    # One home for both, so that the second finds the prompt already read.
    home = tmp_path_factory.getbasetemp() / "installed-home"
    output = subprocess.check_output(
        [venv / "bin" / "meanwhile", "ask", "--json", "What time is it?"],
        cwd=tmp_path,
        env=os.environ | {"MEANWHILE_HOME": str(home)},
    )
    updates = [e["update"] for e in map(json.loads, output.splitlines()) if "update" in e]
    assert updates[0]["name"].startswith("clock_")
    assert (updates[-1]["kind"], updates[-1]["status"]) == ("result", "completed")
    assert not list(venv.glob("lib/*/site-packages/torch"))
    assert list(venv.glob("lib/*/site-packages/meanwhile_app/resources/icons/meanwhile.svg"))
