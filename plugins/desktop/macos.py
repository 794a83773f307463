"""macOS."""

from pathlib import Path

from meanwhile import MeanwhileError

from .programs import run

PLAYERS = ("Spotify", "Music")
UTF8 = ("env", "LC_ALL=en_US.UTF-8")  # an app started from the Finder has no locale


def _script(line: str) -> str:
    return run("osascript", "-e", line).strip()


def read_clipboard() -> str:
    return run(*UTF8, "pbpaste")


def write_clipboard(text: str) -> None:
    run(*UTF8, "pbcopy", text=text)


def control_player(action: str) -> None:
    import psutil

    running = {process.info["name"] for process in psutil.process_iter(["name"])}
    player = next((name for name in PLAYERS if name in running), None)
    if player is None:
        raise MeanwhileError(f"Open {' or '.join(PLAYERS)} first.")
    verb = action if action in ("play", "pause") else f"{action} track"
    _script(f'tell application "{player}" to {verb}')


def volume() -> tuple[int, bool]:
    level = _script("output volume of (get volume settings)")
    if not level.isdigit():
        raise MeanwhileError("This speaker's volume cannot be controlled from the computer.")
    return int(level), _script("output muted of (get volume settings)") == "true"


def set_volume(level: int) -> None:
    _script(f"set volume output volume {level}")


def set_muted(muted: bool) -> None:
    _script(f"set volume output muted {str(muted).lower()}")


def show(target: str) -> None:
    run("open", target)


def launch(path: Path) -> None:
    show(str(path))


def apps() -> dict[str, Path]:
    folders = (Path("/System/Applications"), Path("/Applications"), Path.home() / "Applications")
    found = (p for each in folders for pattern in ("*/*.app", "*.app") for p in each.glob(pattern))
    return {path.stem: path for path in found}
