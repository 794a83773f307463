"""A voice assistant that keeps talking while its tools work.

The names here are the public API. Importing them loads no Qt, audio or model library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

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
    Notification,
    PluginUpdated,
    Problem,
    ProblemSolved,
    ScriptWritten,
    StateChanged,
    TokensUsed,
    ToolCallStarted,
    ToolCallUpdated,
    ToolExecutionUpdated,
    ToolReplyUpdated,
    UserSaid,
)
from meanwhile.facilities.notifier import Notifier
from meanwhile.facilities.scheduler import ScheduledCall, Scheduler
from meanwhile.facilities.settings import PluginSettings
from meanwhile.facilities.storage import Storage
from meanwhile.tools.context import RunContext
from meanwhile.tools.registry import Tools, define_tool

if TYPE_CHECKING:
    from meanwhile.scripts.agent import ScriptAgent, ScriptResult, execute_agent, infer_agent
    from meanwhile.scripts.limits import ScriptError, ScriptLimits
    from meanwhile.scripts.llm import AnthropicLlm, Llm, LocalLlm, OpenAICompatibleLlm
else:
    # Every plugin worker imports this file, and few run scripts.
    _ON_FIRST_USE = {
        "agent": ("ScriptAgent", "ScriptResult", "execute_agent", "infer_agent"),
        "limits": ("ScriptError", "ScriptLimits"),
        "llm": ("AnthropicLlm", "Llm", "LocalLlm", "OpenAICompatibleLlm"),
    }

    def __getattr__(name):
        for module, names in _ON_FIRST_USE.items():
            if name in names:
                return getattr(import_module(f"meanwhile.scripts.{module}"), name)
        raise AttributeError(f"module 'meanwhile' has no attribute {name!r}")


__all__ = [
    "AnthropicLlm",
    "AssistantSaid",
    "AssistantSpeaking",
    "ConnectionUpdated",
    "ConversationHistory",
    "CustomEvent",
    "Event",
    "EventBus",
    "Llm",
    "LocalLlm",
    "MeanwhileError",
    "ModelUpdated",
    "Notification",
    "Notifier",
    "OpenAICompatibleLlm",
    "PluginSettings",
    "PluginUpdated",
    "Problem",
    "ProblemSolved",
    "RealtimeAgent",
    "RunContext",
    "ScheduledCall",
    "Scheduler",
    "ScriptAgent",
    "ScriptError",
    "ScriptLimits",
    "ScriptResult",
    "ScriptWritten",
    "StateChanged",
    "Storage",
    "TokensUsed",
    "ToolCallStarted",
    "ToolCallUpdated",
    "ToolExecutionUpdated",
    "ToolReplyUpdated",
    "Tools",
    "UserSaid",
    "define_tool",
    "execute_agent",
    "infer_agent",
]
