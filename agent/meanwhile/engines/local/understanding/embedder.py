"""Sentences as vectors, which lie close together where the sentences mean much the same."""

import logging
import sqlite3
import threading
from collections.abc import Sequence
from contextlib import closing
from itertools import takewhile
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import meanwhile.system.no_telemetry  # noqa: F401
from meanwhile.system.errors import MeanwhileError

Vectors = NDArray[np.float32]

MAX_TOKENS = 128
MAX_KEPT = 50_000

logger = logging.getLogger(__name__)


class Embedder:
    """Its methods block."""

    def __init__(self, model: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(model.with_name("tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._file = model.parent.with_name(f"{model.parent.name}.vectors")
        self._kept: dict[str, bytes] = {}
        self._keeping = threading.Lock()
        self._closed = False

    def close(self) -> None:
        """Makes `embed_and_keep` save what it has and give up, so that quitting need not wait."""
        self._closed = True

    def embed(self, text: str) -> Vectors:
        """One at a time: in a batch, the quantised model's result depends on the others."""
        ids = np.array([self._tokenizer.encode(_encodable(text)).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean: Vectors = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    def embed_and_keep(self, texts: Sequence[str]) -> Vectors:
        """For what describes tools, never for the user's words: these are kept on disk."""
        texts = [_encodable(text) for text in texts]
        with self._keeping:
            if new := set(texts) - self._kept.keys():
                self._kept |= self._stored(new)
            wanted = takewhile(lambda _: not self._closed, new - self._kept.keys())
            if made := {text: self.embed(text).astype(np.float16).tobytes() for text in wanted}:
                self._kept |= made
                self._store(made)
        if self._closed:
            raise MeanwhileError("The engine has been closed.")
        rows = [np.frombuffer(self._kept[text], np.float16) for text in texts]
        return np.array(rows, dtype=np.float32)

    def pieces(self, word: str) -> int:
        """How many tokens `word` takes. Nearly every common English word takes one."""
        return len(self._tokenizer.encode(_encodable(word), add_special_tokens=False).ids)

    def _stored(self, texts: set[str]) -> dict[str, bytes]:
        try:
            with closing(self._connect()) as file:
                return {
                    text: vector
                    for text, vector in file.execute("SELECT text, vector FROM vectors")
                    if text in texts
                }
        except sqlite3.Error as error:
            logger.info("The vectors in %s cannot be read: %s", self._file, error)
            return {}

    def _store(self, made: dict[str, bytes]) -> None:
        try:
            with closing(self._connect()) as file, file:
                file.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", made.items())
                newest = "(SELECT max(rowid) FROM vectors)"
                file.execute(f"DELETE FROM vectors WHERE rowid <= {newest} - {MAX_KEPT}")
        except sqlite3.Error as error:
            logger.warning("Vectors cannot be kept in %s: %s", self._file, error)
            if error.sqlite_errorname in ("SQLITE_CORRUPT", "SQLITE_NOTADB"):
                self._file.unlink(missing_ok=True)

    def _connect(self) -> sqlite3.Connection:
        file = sqlite3.connect(self._file)
        try:
            file.execute("CREATE TABLE IF NOT EXISTS vectors (text TEXT PRIMARY KEY, vector BLOB)")
        except sqlite3.Error:
            file.close()
            raise
        return file


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()
