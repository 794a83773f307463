"""What the trials showed for one model on this computer, and so which runtime to use."""

import hashlib
import importlib.metadata
import logging
import os
import time
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from meanwhile.engines.local.cores import language_threads
from meanwhile.engines.local.language import backends
from meanwhile.engines.local.language.backends import STANDARD, VULKAN
from meanwhile.engines.local.language.trial import Trial
from meanwhile.system.errors import MeanwhileError

VARIABLE = "MEANWHILE_RUNTIME"
LEAST_GAIN = 1.1
"""Of a GPU over the processor. Less may be chance."""
SET_ASIDE_SECONDS = 24 * 3600
"""A runtime that passed its trial and failed later may only have been short of memory."""

_STARTED = time.time()

logger = logging.getLogger(__name__)


class _Failure(BaseModel):
    cause: str
    at: float


class _Findings(BaseModel):
    trials: dict[str, Trial | str] = {}
    """A text says why the runtime has no trial."""
    failures: dict[str, _Failure] = {}


class RuntimeRecord:
    """It is only a cache: when it is lost, or the computer changes, the trials run again."""

    def __init__(self, model: Path, cache_dir: Path) -> None:
        self._forced = _forced_runtime()
        self._path = cache_dir / "runtimes" / f"{_fingerprint(model)}.json"
        self._findings = _Findings()
        with suppress(OSError, ValueError):
            self._findings = _Findings.model_validate_json(self._path.read_bytes())

    @property
    def needs_trials(self) -> bool:
        """Also if a GPU has only beaten a processor that was busy with other programs."""
        is_unfair = self.ranking()[0] == VULKAN and any(t.was_busy for t in self._on_processor())
        is_open = is_unfair or not self._findings.trials
        return backends.is_installed() and is_open and not self._forced

    def note_trials(self, trials: dict[str, Trial | str]) -> None:
        self._findings.trials = trials

    def note_failure(self, runtime: str, cause: str) -> None:
        logger.warning("The language model's %s runtime failed: %s", runtime, cause)
        self._findings.failures[runtime] = _Failure(cause=cause, at=time.time())

    def ranking(self) -> list[str]:
        """The runtimes to start, best first. The last is the standard one.

        The processor's are ranked by their instructions. By speed, one busy moment would put a
        slow one first for good.
        """
        if self._forced == STANDARD:
            return [STANDARD]
        tried = [name for name in backends.RUNTIMES if name in self._findings.trials]
        proven = [name for name in tried if not self._flaw(name)]
        wanted = dict.fromkeys(filter(None, [self._forced, *proven]))
        return [*(n for n in wanted if n != STANDARD and not self._failure(n)), STANDARD]

    def describe(self) -> list[str]:
        """The runtime in use, then a line on each that was tried."""
        best = self.ranking()[0]
        lines = [f"{best}, as {VARIABLE} asks" if best == self._forced else best]
        if not backends.is_installed():
            lines.append("No other is installed. On Linux x86-64, ./run and the packages add them.")
        for name in backends.RUNTIMES:
            notes = [self._speed(name), self._failure(name) or self._flaw(name)]
            if note := ", but ".join(filter(None, notes)):
                lines.append(f"{name}: {note}")
        return lines

    def _speed(self, runtime: str) -> str:
        if not isinstance(trial := self._findings.trials.get(runtime), Trial):
            return ""
        where = f" on {trial.gpu}" if trial.gpu else ""
        return f"reads {trial.reads:.1f} and writes {trial.writes:.1f} tokens a second{where}"

    def _flaw(self, runtime: str) -> str:
        """What its trial holds against it."""
        trial, standard = (
            self._findings.trials.get(runtime, ""),
            self._findings.trials.get(STANDARD),
        )
        if isinstance(trial, str):
            return trial
        if runtime == STANDARD or not isinstance(standard, Trial):
            return ""
        if not trial.agrees_with(standard):
            return "its output is wrong"
        rivals = self._on_processor() if runtime == VULKAN else []
        if any(trial.turn_seconds * LEAST_GAIN > rival.turn_seconds for rival in rivals):
            return "that is no gain"
        return ""

    def _on_processor(self) -> list[Trial]:
        """The trials of the processor's runtimes that gave the right output."""
        trials = self._findings.trials.items()
        return [t for n, t in trials if n != VULKAN and isinstance(t, Trial) and not self._flaw(n)]

    def _failure(self, runtime: str) -> str:
        """Why it is set aside for now. A forced runtime gets a new chance with each launch."""
        failure = self._findings.failures.get(runtime)
        since = _STARTED if runtime == self._forced else time.time() - SET_ASIDE_SECONDS
        return f"it failed ({failure.cause})" if failure and failure.at >= since else ""

    def save(self) -> bool:
        try:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.write_text(self._findings.model_dump_json(), "utf-8")
        except OSError as error:
            logger.warning("The choice of a runtime was not saved: %s", error)
            return False
        return True


def _forced_runtime() -> str:
    name = os.environ.get(VARIABLE, "").strip().lower()
    if name and name not in backends.RUNTIMES:
        raise MeanwhileError(
            f"{VARIABLE} is {name!r}. Unset it, or choose from {', '.join(backends.RUNTIMES)}."
        )
    return name


def _fingerprint(model: Path) -> str:
    """Changes with the model, llama.cpp, the processor, the GPUs and their drivers."""
    drivers = [Path(top, "vulkan/icd.d").glob("*") for top in ("/etc", "/usr/share")]
    files = [model, *backends.FOLDER.glob("*"), *(path for found in drivers for path in found)]
    facts = [importlib.metadata.version("xllamacpp"), str(language_threads())]
    facts += [f"{name}={value}" for name, value in os.environ.items() if name.startswith("GGML_")]
    for path in files:
        with suppress(OSError):
            facts.append(f"{path.name} {path.stat().st_size} {path.stat().st_mtime_ns}")
    with suppress(OSError):
        facts += [gpu.read_text() for gpu in Path("/sys/class/drm").glob("renderD*/device/device")]
    with suppress(OSError), Path("/proc/cpuinfo").open() as lines:
        facts.append(next((line for line in lines if line.startswith("flags")), ""))
    return hashlib.sha256(ascii(sorted(facts)).encode()).hexdigest()[:12]
