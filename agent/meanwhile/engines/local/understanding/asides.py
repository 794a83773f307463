"""What the model is asked about the user's words with no conversation in view.

There, a tool's name in the words draws it to that tool, and a run of requests makes everything a
request.
"""

import logging
from typing import NamedTuple

from meanwhile.core import prompts
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.engines.local.understanding.completer import Completer
from meanwhile.engines.local.understanding.transcript import FITS, KIND, TOOL, USER, line

LONGEST = 300
"""The characters that are read. Of more, it is the end that tends to hold the request."""
_KINDS = prompts.KINDS_SYSTEM, prompts.KINDS_EXAMPLE
_FIT = prompts.FIT_SYSTEM, prompts.FIT_EXAMPLE

logger = logging.getLogger(__name__)


class Kind(NamedTuple):
    """The odds of each kind of words but a request."""

    remark: float
    question: float
    correction: float


async def kind_of(model: Completer, words: str) -> Kind:
    tokens = await _read(model, _KINDS, f"{line(USER, words[-LONGEST:])}{KIND}:")
    logger.debug("%s", kind := Kind(*(round(tokens.get(f" {n}", 0), 3) for n in Kind._fields)))
    return kind


async def odds_of_fit(model: Completer, words: str, tool: ToolSpec) -> float:
    """The odds that the tool does what the words ask for."""
    about = (tool.description or tool.name)[: LONGEST // 2]
    tokens = await _read(model, _FIT, f"{line(USER, words[-LONGEST:])}{line(TOOL, about)}{FITS}:")
    yes, no = (tokens.get(answer, 0) + 1e-9 for answer in (" yes", " no"))
    logger.debug("%s fits: %.2f", tool.name, yes / (yes + no))
    return yes / (yes + no)


async def read_examples(model: Completer) -> None:
    for task in (_KINDS, _FIT):
        await _read(model, task, f"{USER}:")


async def read_ahead(model: Completer, words: str) -> None:
    """Has the model read the user's words so far, if their start will count."""
    await _read(model, _KINDS, line(USER, words if len(words) <= LONGEST else "").rstrip())


async def _read(model: Completer, task: tuple[str, str], text: str) -> dict[str, float]:
    assert model.profile.template is not None
    system, example = task
    opening = model.profile.template.format(system=system, user=prompts.GO_ON)
    return await model.next_tokens_aside(opening + example, text)
