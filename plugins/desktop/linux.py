"""Linux, on X11 or Wayland, with PulseAudio or PipeWire."""

import configparser
import os
import re
from pathlib import Path

import platformdirs

from meanwhile import MeanwhileError, TextFile

from .programs import HelperError, first_installed, run, start

PASTE = {
    "wl-paste": ("--no-newline", "--type", "text"),
    "xclip": ("-selection", "clipboard", "-out"),
    "xsel": ("--clipboard", "--output"),
}
COPY = {
    "wl-copy": ("--type", "text/plain"),
    "xclip": ("-selection", "clipboard", "-in"),
    "xsel": ("--clipboard", "--input"),
}
NO_TEXT = re.compile(r"not available|Nothing is copied|No selection|No suitable type|no owner")


def _clipboard(helpers: dict[str, tuple[str, ...]], text: str = "") -> str:
    wayland, *x11 = helpers
    usable = [wayland] if os.environ.get("WAYLAND_DISPLAY") else []
    usable += x11 if os.environ.get("DISPLAY") else []
    if not usable:
        raise MeanwhileError("There is no desktop here, so there is no clipboard.")
    program = first_installed(*usable)
    return run(program, *helpers[program], text=text)


def read_clipboard() -> str:
    try:
        return _clipboard(PASTE)
    except HelperError as error:
        if NO_TEXT.search(str(error)):
            return ""
        raise


def write_clipboard(text: str) -> None:
    _clipboard(COPY, text)


def control_player(action: str) -> None:
    try:
        run("playerctl", action)
    except HelperError as error:
        if "No player" in str(error):
            raise MeanwhileError("No media player is open that can do that.") from None
        raise


def volume() -> tuple[int, bool]:
    """The percentage, and whether it is muted."""
    if first_installed("pactl", "wpctl") == "wpctl":
        state = run("wpctl", "get-volume", "@DEFAULT_AUDIO_SINK@")
        return round(float(state.split()[1].replace(",", ".")) * 100), "MUTED" in state
    level = re.findall(r"(\d+) ?%", run("pactl", "get-sink-volume", "@DEFAULT_SINK@"))[0]
    return int(level), "yes" in run("env", "LC_ALL=C", "pactl", "get-sink-mute", "@DEFAULT_SINK@")


def set_volume(level: int) -> None:
    _set("volume", f"{level}%")


def set_muted(muted: bool) -> None:
    _set("mute", str(int(muted)))


def _set(what: str, value: str) -> None:
    if first_installed("pactl", "wpctl") == "wpctl":
        run("wpctl", f"set-{what}", "@DEFAULT_AUDIO_SINK@", value)
    else:
        run("pactl", f"set-sink-{what}", "@DEFAULT_SINK@", value)


def show(target: str) -> None:
    start(first_installed("xdg-open"), target)


def launch(path: Path) -> None:
    if path.suffix == ".desktop":
        start(first_installed("gio"), "launch", str(path))
    elif path.is_file() and os.access(path, os.X_OK):
        start(str(path), folder=path.parent)
    else:
        show(str(path))


def apps() -> dict[str, Path]:
    """By name, and by what they are, such as "Web Browser"."""
    shared = platformdirs.site_data_dir(multipath=True).split(os.pathsep)
    launchers: dict[str, Path] = {}
    for folder in (platformdirs.user_data_dir(), *shared):
        for path in sorted(Path(folder, "applications").rglob("*.desktop")):
            launchers.setdefault(path.name, path)
    names: dict[str, Path] = {}
    kinds: dict[str, Path] = {}
    for path in launchers.values():
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        try:
            parser.read_string(TextFile(path).text)
            entry = parser["Desktop Entry"]
            if "true" not in (entry.get("NoDisplay"), entry.get("Hidden")):
                names.setdefault(entry["Name"], path)
                kinds.setdefault(entry.get("GenericName", entry["Name"]), path)
        except (configparser.Error, KeyError, MeanwhileError):
            continue
    return kinds | names
