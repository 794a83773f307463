"""The packages that a plugin declares as inline metadata (PEP 723), read without running it."""

import platform
import re
from pathlib import Path

from packaging.requirements import Requirement
from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.utils import canonicalize_name

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.text_files import parse_toml
from meanwhile.tools.plugins.files import PluginCode, PluginError

OWN_NAMES = ("meanwhile", "meanwhile-assistant")
"""Never installed: a plugin runs on the app's copy, and the first name is a stranger's package."""

_OPENING = re.compile(r"^# /// script[ \t]*$", re.MULTILINE)
_BLOCK = re.compile(r"\n((?:#(?:[ \t].*)?\n)*)# ///[ \t]*$", re.MULTILINE)
_FILE = re.compile(r"[/\\]|\.(whl|zip|tar|t[gblx]z|tar\.\w+)($|[\[,<>=!~])", re.IGNORECASE)
"""What pip would take for a path."""


def declared_packages(code: PluginCode) -> tuple[str, ...]:
    """Those that apply to this computer, in one spelling and order."""
    file, text = code.main_file, code.files[code.main_file]
    openings = list(_OPENING.finditer(text))
    if not openings:
        return ()
    line = text.count("\n", 0, openings[-1].start()) + 1
    place = f"{file}, line {line}"
    if len(openings) > 1:
        raise PluginError(f"{place}: this is a second `# /// script` block. Merge the two.")
    if not (block := _BLOCK.match(text, openings[0].end())):
        raise PluginError(
            f"{place}: the `# /// script` block is not closed. "
            "Start each of its lines with `# `, and end it with `# ///`."
        )
    try:  # the blank lines make an error's line number that of the file
        table = parse_toml("\n" * line + re.sub(r"(?m)^# ?", "", block[1]), Path(file))
    except MeanwhileError as error:
        raise PluginError(str(error)) from error
    _check_python(table.get("requires-python", ""), place)
    listed = table.get("dependencies", [])
    if not isinstance(listed, list) or not all(isinstance(each, str) for each in listed):
        raise PluginError(f'{place}: dependencies must be a list of texts, such as ["humanize"].')
    return tuple(sorted({package for each in listed if (package := _package(each, place))}))


def _check_python(wanted: object, place: str) -> None:
    try:
        versions = SpecifierSet(str(wanted))
    except InvalidSpecifier as error:
        raise PluginError(
            f'{place}: requires-python is {wanted!r}. Write it like ">=3.11".'
        ) from error
    if not versions.contains(running := platform.python_version().rstrip("+"), prereleases=True):
        raise PluginError(
            f"{place}: it requires Python {wanted}, and Meanwhile runs on Python {running}."
        )


def _package(text: str, place: str) -> str | None:
    refusal = PluginError(
        f'{place}: {text!r} is not a package\'s name and version, such as "humanize>=4". '
        "Addresses, files and pip's options are not accepted."
    )
    try:
        requirement = Requirement(text)
        applies = requirement.marker is None or requirement.marker.evaluate()
    except (ValueError, KeyError) as error:
        raise refusal from error
    requirement.marker = None
    if requirement.url or _FILE.search(str(requirement)):
        raise refusal
    requirement.name = canonicalize_name(requirement.name)
    return str(requirement) if applies and requirement.name not in OWN_NAMES else None
