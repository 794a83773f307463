"""How close in meaning a request is to each tool, by a sentence embedder.

It knows English alone and nothing of the conversation, so it only ever tips a choice.
"""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from meanwhile.core import examples
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.tools.phrases.schemas import choices, fields

MAX_TOKENS = 128
SENTENCES = 6


class Embedder:
    """Compares the user's words with the tools' names, descriptions, listed values and phrases."""

    def __init__(self, model: Path) -> None:
        import onnxruntime
        from tokenizers import Tokenizer

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(model.with_name("tokenizer.json")))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(MAX_TOKENS)
        self._embed_tool = lru_cache(maxsize=4096)(self._embed_both)

    def closeness(self, words: str, tools: Sequence[ToolSpec]) -> dict[str, float]:
        """The cosine for each tool, by its name. Blocks."""
        request = self._embed(words)
        return {tool.name: float(request @ self._embed_tool(*_about(tool))) for tool in tools}

    def _embed_both(self, about: str, *sentences: str) -> NDArray[np.float32]:
        """A mean, as the best of many sentences would put the tools that have none behind."""
        described = self._embed(about)
        said = np.sum([self._embed(each) for each in sentences] or [described], axis=0)
        return np.asarray((described + said / np.linalg.norm(said)) / 2, np.float32)

    def _embed(self, text: str) -> NDArray[np.float32]:
        """One at a time: in a batch, the quantised model's result depends on the others."""
        tokens = self._tokenizer.encode(text.encode(errors="replace").decode())
        ids = np.array([tokens.ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        mean: NDArray[np.float32] = self._session.run(None, inputs)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)


def _about(tool: ToolSpec) -> tuple[str, ...]:
    """What the tool is, and then some sentences that its phrases match."""
    values = [str(value) for _, schema, _ in fields(tool.parameters) for value in choices(schema)]
    about = " ".join([f"{tool.name.replace('_', ' ')}:", tool.description, *values])
    return about, *(examples.of_tool(tool, SENTENCES) if tool.phrases else ())
