"""The sentences that are known before they are wanted, so that the voice can have them ready."""

from collections.abc import Sequence

from meanwhile.conductor import lines
from meanwhile.speakable import sentences_of
from meanwhile.tools.spec import ToolSpec

# Others take too long to make at each start for how seldom they are said.
_OWN = (
    lines.HOLDING,
    lines.NOTHING_RUNNING,
    lines.NOT_STARTED,
    lines.NEEDS_APPROVAL,
    *lines.STEERED.values(),
)


def fixed_sentences(tools: Sequence[ToolSpec]) -> list[str]:
    """Cut as they will be when they are said. Holding phrases come first."""
    texts = [tool.holding_instruction for tool in tools if tool.holding_instruction] + [*_OWN]
    return list(dict.fromkeys(each for text in texts for each in sentences_of(text)))
