"""A voice assistant that keeps talking while its tools work.

The names here are the public API. Importing them loads no Qt, audio or model library.
"""

from meanwhile.agent import RealtimeAgent
from meanwhile.bus import EventBus
from meanwhile.conversation import ConversationHistory
from meanwhile.errors import MeanwhileError
from meanwhile.events import (
    AssistantSaid,
    AssistantSpeaking,
    ConnectionUpdated,
    CustomEvent,
    Event,
    ModelUpdated,
    PluginUpdated,
    Problem,
    ProblemSolved,
    StateChanged,
    TokensUsed,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
    UserSaid,
)
from meanwhile.tools.context import RunContext
from meanwhile.tools.registry import Tools, define_tool

__all__ = [
    "AssistantSaid",
    "AssistantSpeaking",
    "ConnectionUpdated",
    "ConversationHistory",
    "CustomEvent",
    "Event",
    "EventBus",
    "MeanwhileError",
    "ModelUpdated",
    "PluginUpdated",
    "Problem",
    "ProblemSolved",
    "RealtimeAgent",
    "RunContext",
    "StateChanged",
    "TokensUsed",
    "ToolCallStarted",
    "ToolCallUpdated",
    "ToolExecutionUpdated",
    "ToolReplyUpdated",
    "Tools",
    "UserSaid",
    "define_tool",
]
