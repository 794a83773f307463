import asyncio
import contextlib
import platform
import re
import subprocess
import threading
from collections.abc import Callable, Sequence
from pathlib import Path

from meanwhile.system.child_lifetime import ChildLifetime
from meanwhile.system.threads import in_thread
from meanwhile.tools.plugins.environments import Environments
from meanwhile.tools.plugins.files import PluginError
from meanwhile.tools.plugins.output import Output
from meanwhile.tools.plugins.process import start_python
from meanwhile.tools.plugins.requirements import OWN_NAMES

Report = Callable[[str, float | None], None]

_OPTIONS = (
    *("--only-binary", ":all:"),  # building a package would run its code
    *("--progress-bar", "raw"),
    *("--retries", "2"),
    "--no-input",
    "--no-user",
    "--no-color",
    "--no-warn-conflicts",
    "--disable-pip-version-check",
)
_NO_NETWORK = re.compile(r"Retrying \(|Connection\w*Error|Timeout\w*Error|SSLError|ProxyError")
_NEEDS_US = "one of them needs a package named meanwhile, which is never installed."


class Installation:
    """Running pip for one plugin, and saying what it does and why it failed."""

    def __init__(
        self, plugin: Path, packages: Sequence[str], environments: Environments, output: Output
    ) -> None:
        self._plugin, self._packages = plugin, packages
        self._environments, self._output = environments, output
        self._cancelled = threading.Event()
        self._pip: subprocess.Popen[bytes] | None = None

    async def run(self, place: Path, report: Report) -> None:
        """`place` appears whole or not at all, also if this is cancelled."""
        loop = asyncio.get_running_loop()

        def deliver(text: str, progress: float | None) -> None:
            if not self._cancelled.is_set():
                report(text, progress)

        def from_thread(text: str, progress: float | None) -> None:
            with contextlib.suppress(RuntimeError):  # the loop may have closed
                loop.call_soon_threadsafe(deliver, text, progress)

        try:
            await in_thread(self._install, place, from_thread)
        except asyncio.CancelledError:
            self._cancelled.set()
            if self._pip is not None:
                self._pip.kill()
            raise
        except OSError as error:
            raise self._failure(f"{error}.") from error

    def _install(self, place: Path, report: Report) -> None:
        with self._environments.draft() as draft:
            target = draft / "packages"
            self._run_pip(draft, target, report)
            if any(each.name.partition(".")[0] == "meanwhile" for each in target.iterdir()):
                raise self._failure("one of them would replace Meanwhile's own module.")
            self._environments.adopt(target, self._plugin, place)

    def _run_pip(self, draft: Path, target: Path, report: Report) -> None:
        forbidden = draft / "constraints.txt"
        forbidden.write_text("".join(f"{name}<0\n" for name in OWN_NAMES), encoding="ascii")
        self._pip = pip = start_python(
            ["pip", "install", *_OPTIONS, "-c", forbidden, "--target", target, *self._packages],
            variables={
                **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(draft)),
                "PIP_REQUIRE_VIRTUALENV": "0",
                "PYTHONIOENCODING": "utf-8",
            },
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        lifetime, printed, step = ChildLifetime(pip.pid), "", ""
        with pip:
            if self._cancelled.is_set():
                pip.kill()
            for line in (raw.decode(errors="replace") for raw in pip.stdout or ()):
                if fraction := re.match(r"Progress (\d+) of (\d+)", line):
                    report(step, min(1, int(fraction[1]) / n) if (n := int(fraction[2])) else None)
                    continue
                printed += line
                self._output.keep(line.encode())
                if new_step := _step(line):
                    report(step := new_step, None)
        lifetime.release()
        if pip.returncode:
            raise self._failure(_cause(printed, pip.returncode))

    def _failure(self, cause: str) -> PluginError:
        names = ", ".join(self._packages)
        return PluginError(f"{self._plugin}: its packages ({names}) were not installed: {cause}")


def _step(line: str) -> str | None:
    if found := re.match(r"Collecting ([\w.-]+)", line):
        return f"Finding {found[1]}"
    if found := re.match(r"\s*Downloading (?:\S*/)?([\w.]+)-\S*\.whl (\(.*\))", line):
        return f"Downloading {found[1]} {found[2]}"
    if found := re.match(r"Installing collected packages: (.*\S)", line):
        return f"Unpacking {found[1]}"
    return None


def _cause(printed: str, status: int) -> str:
    missing = re.search(r"No matching distribution found for (.*\S)", printed)
    if re.search(r"(\(constraint\)|found for) meanwhile(-assistant)?(?![\w.-])", printed):
        return _NEEDS_US
    if conflict := re.search(r"The conflict is caused by:\s+(.*?)\r?\n\s*\n", printed, re.DOTALL):
        causes = "; ".join(line.strip() for line in conflict[1].splitlines())
        return f"their versions conflict ({causes}). Change the list."
    if _NO_NETWORK.search(printed):
        return "the package index cannot be reached. Check the connection, then reload the plugin."
    if missing:
        return (
            f"there is no wheel of {missing[1]} for Python {platform.python_version()} on this "
            "computer. Check the name and version. Packages that must be built are not supported."
        )
    errors = re.findall(r"(?m)^ERROR: (.*\S)", printed) or printed.strip().splitlines()
    said = errors[-1].rstrip(".") if errors else f"pip ended with status {status}"
    return f"{said}. Reload the plugin to try again."
