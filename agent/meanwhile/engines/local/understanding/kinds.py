"""Whether the user's words are a request, a question, a correction or a mere remark.

The model is asked with no tools or conversation in view. There, a tool's name in the words draws
it to that tool, and a run of requests makes everything a request.
"""

import logging
from typing import NamedTuple

from meanwhile.core import prompts
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.transcript import KIND, USER, line

LONGEST = 300
"""The characters that are read. Of more, it is the end that tends to hold the request."""

logger = logging.getLogger(__name__)


class Kind(NamedTuple):
    """The odds of each kind but a request."""

    remark: float
    question: float
    correction: float


async def kind_of(model: Completer, words: str) -> Kind:
    tokens = await _read(model, f"{line(USER, words[-LONGEST:])}{KIND}:")
    logger.debug("%s", kind := Kind(*(round(tokens.get(f" {n}", 0), 3) for n in Kind._fields)))
    return kind


async def read_ahead(model: Completer, words: str = "") -> None:
    """Has the model read the example, and the user's words so far if their start will count."""
    await _read(model, line(USER, words if len(words) <= LONGEST else "").rstrip())


async def _read(model: Completer, text: str) -> dict[str, float]:
    assert model.profile.template is not None
    opening = model.profile.template.format(system=prompts.KINDS_SYSTEM, user=prompts.GO_ON)
    return await model.next_tokens_aside(opening + prompts.KINDS_EXAMPLE, text)
