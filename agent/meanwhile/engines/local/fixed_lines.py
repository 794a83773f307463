"""The sentences that are known before they are wanted, so that the voice can have them ready."""

from collections.abc import Sequence

from meanwhile.core.conductor import stock_replies
from meanwhile.core.tool_spec import ToolSpec
from meanwhile.spoken.sentences import sentences_of

# Others take too long to make at each start for how seldom they are said.
_OWN = (
    *stock_replies.HOLDING,
    stock_replies.NOTHING_RUNNING,
    stock_replies.NOT_STARTED,
    stock_replies.NEEDS_APPROVAL,
    *stock_replies.STEERED.values(),
)


def fixed_sentences(tools: Sequence[ToolSpec]) -> list[str]:
    """Cut as they will be when they are said. Holding phrases come first."""
    texts = [phrase for tool in tools for phrase in tool.holding_phrases] + [*_OWN]
    return list(dict.fromkeys(each for text in texts for each in sentences_of(text)))
