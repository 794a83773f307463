"""pip 25 evaluates every part of a marker, and fails on a Linux release read as a version."""

import re

import pytest
from meanwhile_packaging.project import SOURCE
from packaging.markers import Marker

MARKER = re.search(r'"pymicro-wakeword.*; (.*)"', (SOURCE / "pyproject.toml").read_text("utf-8"))[1]


@pytest.mark.parametrize("file", ["pyproject.toml", "constraints.txt"])
def test_the_systems_release_is_never_the_left_side_of_a_comparison(file):
    assert not re.search(
        r"(?m)^[^#\n]*platform_release *[<>=~!]", (SOURCE / file).read_text("utf-8")
    )


@pytest.mark.parametrize(
    ("system", "machine", "release", "wanted"),
    [
        ("linux", "x86_64", "6.8.0-45-generic", True),
        ("win32", "AMD64", "2022Server", True),
        ("darwin", "arm64", "24.1.0", True),
        ("darwin", "arm64", "23.6.0", False),
        ("darwin", "x86_64", "24.1.0", False),
    ],
)
def test_the_wake_word_package_is_wanted_where_it_has_wheels(system, machine, release, wanted):
    computer = {"sys_platform": system, "platform_machine": machine, "platform_release": release}
    assert Marker(MARKER).evaluate(computer) is wanted
