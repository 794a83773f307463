"""Starting and ending the process that holds the model."""

import contextlib
import json
import os
import secrets
import subprocess
import sys
import threading
from collections import deque
from pathlib import Path
from typing import IO

from meanwhile.system.errors import MeanwhileError
from meanwhile.system.threads import in_thread


class ModelProcess:
    """The child process that holds a model. `chat_template` replaces the model's own."""

    def __init__(
        self,
        model: Path,
        save_folder: Path | None,
        chat_template: str = "",
        context_tokens: int = 4096,
    ) -> None:
        if not model.is_file():
            raise MeanwhileError(
                f"The language model {model} is missing. Run `meanwhile models pull`."
            )
        self.key = secrets.token_hex(16)
        self._model = model
        self._child = _spawn()
        self._log: deque[bytes] = deque(maxlen=20)
        self._log_reader = threading.Thread(target=self._read_log, daemon=True)
        self._log_reader.start()
        settings = {
            "model": str(model),
            "context_tokens": context_tokens,
            "save_folder": f"{save_folder}{os.sep}" if save_folder else "",
            "chat_template": chat_template,
            "key": self.key,
        }
        with contextlib.suppress(OSError):  # `address` reports an early death
            _pipe(self._child.stdin).write(json.dumps(settings).encode() + b"\n")

    @property
    def alive(self) -> bool:
        return self._child.poll() is None

    async def address(self) -> str:
        """The server's URL, once the model has loaded. Ask only once."""
        if address := await in_thread(self._read_address):
            return address
        lines = [line.decode(errors="replace").strip() for line in self._log]
        cause = next((line for line in lines if "error" in line.lower()), "".join(lines[-1:]))
        raise MeanwhileError(
            f"The language model {self._model} could not be loaded "
            f"({cause or f'exit status {self._child.wait()}'}). If the file is damaged, delete it "
            "and run `meanwhile models pull`. If memory is short, choose a smaller model."
        )

    def kill(self) -> None:
        self._child.kill()
        self._child.wait()
        _pipe(self._child.stdin).close()

    def _read_address(self) -> str:
        with _pipe(self._child.stdout) as output:
            address = output.readline().decode().strip()
        if not address:
            self._log_reader.join()
        return address

    def _read_log(self) -> None:
        with _pipe(self._child.stderr) as log:
            self._log.extend(log)


def _spawn() -> subprocess.Popen[bytes]:
    # A group of its own keeps the terminal's Ctrl+C away. A session of its own would too, but
    # Linux shares the processor equally between sessions, whatever their priority.
    flags, group = 0, None
    if sys.platform == "win32":
        flags = subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW
    else:
        group = 0
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.child"],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        # llama.cpp takes settings from these, among them a host and a key.
        env={name: value for name, value in os.environ.items() if not name.startswith("LLAMA_")},
        creationflags=flags,
        process_group=group,
    )


def _pipe(pipe: IO[bytes] | None) -> IO[bytes]:
    assert pipe is not None
    return pipe
