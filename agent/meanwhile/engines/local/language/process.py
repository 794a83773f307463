"""Starting the model on the best runtime that works on this computer, and ending it."""

import os
import secrets
from pathlib import Path
from typing import Any

from meanwhile.engines.local.language.backends import STANDARD, VULKAN, WORTH_TRYING
from meanwhile.engines.local.language.child_process import (
    ILLEGAL_INSTRUCTION,
    ChildProcess,
    NotStartedError,
)
from meanwhile.engines.local.language.runtime_record import RuntimeRecord
from meanwhile.engines.local.language.trial import Trial
from meanwhile.system.errors import MeanwhileError
from meanwhile.system.folders import Folders

PATIENCE, PATIENCE_PER_GIGABYTE = 40.0, 20.0
"""The seconds in which a runtime must start. The standard one may take as long as it needs."""


class ModelProcess:
    """The child process that holds a model. `chat_template` replaces the model's own.

    Each of its `slots` keeps a text that it has read, and they share the context.
    `small_keys` has 8-bit keys in it, which not every model allows.
    """

    def __init__(
        self,
        model: Path,
        save_folder: Path | None,
        chat_template: str = "",
        context_tokens: int = 4096,
        slots: int = 1,
        small_keys: bool = False,
    ) -> None:
        if not model.is_file():
            raise MeanwhileError(
                f"The language model {model} is missing. Run `meanwhile models pull`."
            )
        self.key = secrets.token_hex(16)
        self.runtime: str | None = None
        """Known once there is an address."""
        self._model = model
        self._patience = PATIENCE + PATIENCE_PER_GIGABYTE * model.stat().st_size / 1e9
        self._record = RuntimeRecord(model, Folders.find().cache)
        self._settings = {
            "model": str(model.absolute()),
            "context_tokens": context_tokens,
            "slots": slots,
            "small_keys": small_keys,
            "save_folder": f"{save_folder}{os.sep}" if save_folder else "",
            "chat_template": chat_template,
            "key": self.key,
        }
        self._child: ChildProcess | None = None
        self._killed = self._fell_back = False

    @property
    def alive(self) -> bool:
        """Also true while it is starting."""
        has_died = self.runtime and self._child and not self._child.alive
        return not self._killed and not has_died

    async def address(self) -> str:
        """Starts the server, and returns its URL once the model has loaded. Ask only once."""
        try:
            if self._record.needs_trials:
                self._record.note_trials(await self._run_trials())
            address = await self._start_best()
        except NotStartedError as error:
            raise MeanwhileError(self._advice(str(error))) from error
        self._record.save()  # only now is it clear that no failure was the model's fault
        return address

    def kill(self) -> None:
        self._killed = True
        if self._child:
            self._child.kill()

    def fall_back(self, cause: str) -> bool:
        """Ends a runtime that has failed, if the next start can then use another."""
        if self._child and self.runtime and self.runtime != STANDARD and not self._killed:
            self.kill()
            self._record.note_failure(self.runtime, self._child.crash() or cause)
            self._fell_back = self._record.save()
        return self._fell_back

    async def _run_trials(self) -> dict[str, Trial | str]:
        trials: dict[str, Trial | str] = {}
        for runtime in WORTH_TRYING:
            try:
                trials[runtime] = await self._trial(runtime)
            except NotStartedError as error:
                trials[runtime] = str(error)
        # Only a comparison needs the standard runtime's trial.
        if any(isinstance(trial, Trial) for trial in trials.values()):
            trials[STANDARD] = await self._trial(STANDARD)
        return trials

    async def _trial(self, runtime: str) -> Trial:
        return Trial(**(await self._launch(runtime, trial=True))["trial"])

    async def _start_best(self) -> str:
        for runtime in self._record.ranking():
            try:
                answer = await self._launch(runtime, trial=False)
                break
            except NotStartedError as error:
                if runtime == STANDARD:
                    raise
                self._record.note_failure(runtime, str(error))
        self.runtime = runtime
        if self._child and runtime != VULKAN:
            self._child.give_way_to_speech()
        return str(answer["address"])

    async def _launch(self, runtime: str, trial: bool) -> dict[str, Any]:
        """One child at a time, so that the model is never in memory twice."""
        if self._child:
            self._child.kill()
        self._check_not_killed()
        self._child = ChildProcess(self._settings | {"runtime": runtime, "trial": trial})
        try:
            return await self._child.answer(None if runtime == STANDARD else self._patience)
        finally:
            self._check_not_killed()

    def _check_not_killed(self) -> None:
        if self._killed:
            raise MeanwhileError("The language model was stopped while it was starting.")

    def _advice(self, cause: str) -> str:
        if cause == ILLEGAL_INSTRUCTION:
            return (
                "This processor is too old for the built-in language model, which needs AVX2 "
                "(most processors since 2013 have it; a virtual machine may hide it). "
                "Use a model server on another computer with --url, or a cloud engine."
            )
        return (
            f"The language model {self._model} could not be loaded ({cause}). If the file is "
            "damaged, delete it and run `meanwhile models pull`. If memory is short, choose a "
            "smaller model."
        )
