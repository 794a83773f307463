"""A voice assistant that keeps talking while its tools work.

The names here are the public API. Importing them loads no Qt, audio or model library.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from meanwhile.conversation import ConversationHistory
    from meanwhile.core.bus import EventBus
    from meanwhile.core.events import (
        AssistantSaid,
        AssistantSpeaking,
        ConnectionUpdated,
        CustomEvent,
        DictationUpdated,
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
        Upcoming,
        UpcomingChanged,
        UserSaid,
        UserSpeaking,
    )
    from meanwhile.scripts.agent import ScriptAgent, ScriptResult, execute_agent, infer_agent
    from meanwhile.scripts.limits import ScriptError, ScriptLimits
    from meanwhile.scripts.llm import AnthropicLlm, Llm, LocalLlm, OpenAICompatibleLlm
    from meanwhile.session.agent import RealtimeAgent
    from meanwhile.system.errors import MeanwhileError
    from meanwhile.system.selection import Selection, read_selection
    from meanwhile.system.text_files import TextFile
    from meanwhile.tools.choices import Choices
    from meanwhile.tools.context import NoAnswerError, RunContext
    from meanwhile.tools.injected.notifier import Notifier
    from meanwhile.tools.injected.scheduler import ScheduledCall, Scheduler
    from meanwhile.tools.injected.settings import PluginSettings
    from meanwhile.tools.injected.storage import Storage
    from meanwhile.tools.registry import Tools, define_tool
    from meanwhile.tools.tool_result import ToolResult
else:
    # Every command imports this file, and `meanwhile toggle` must be quick.
    _HOMES = {
        "session.agent": ("RealtimeAgent",),
        "core.bus": ("EventBus",),
        "conversation": ("ConversationHistory",),
        "system.errors": ("MeanwhileError",),
        "system.selection": ("Selection", "read_selection"),
        "system.text_files": ("TextFile",),
        "tools.injected.notifier": ("Notifier",),
        "tools.injected.scheduler": ("ScheduledCall", "Scheduler"),
        "tools.injected.settings": ("PluginSettings",),
        "tools.injected.storage": ("Storage",),
        "tools.tool_result": ("ToolResult",),
        "tools.choices": ("Choices",),
        "tools.context": ("NoAnswerError", "RunContext"),
        "tools.registry": ("Tools", "define_tool"),
        "scripts.agent": ("ScriptAgent", "ScriptResult", "execute_agent", "infer_agent"),
        "scripts.limits": ("ScriptError", "ScriptLimits"),
        "scripts.llm": ("AnthropicLlm", "Llm", "LocalLlm", "OpenAICompatibleLlm"),
    }

    def __getattr__(name):
        if name == "conversation":
            return import_module("meanwhile.conversation")
        if name not in __all__:
            raise AttributeError(f"module 'meanwhile' has no attribute {name!r}")
        home = next((module for module, names in _HOMES.items() if name in names), "core.events")
        return getattr(import_module(f"meanwhile.{home}"), name)

    def __dir__():
        return sorted({*globals(), *__all__})


__all__ = [
    "AnthropicLlm",
    "AssistantSaid",
    "AssistantSpeaking",
    "Choices",
    "ConnectionUpdated",
    "ConversationHistory",
    "CustomEvent",
    "DictationUpdated",
    "Event",
    "EventBus",
    "Llm",
    "LocalLlm",
    "MeanwhileError",
    "ModelUpdated",
    "NoAnswerError",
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
    "Selection",
    "StateChanged",
    "Storage",
    "TextFile",
    "TokensUsed",
    "ToolCallStarted",
    "ToolCallUpdated",
    "ToolExecutionUpdated",
    "ToolReplyUpdated",
    "ToolResult",
    "Tools",
    "Upcoming",
    "UpcomingChanged",
    "UserSaid",
    "UserSpeaking",
    "define_tool",
    "execute_agent",
    "infer_agent",
    "read_selection",
]
