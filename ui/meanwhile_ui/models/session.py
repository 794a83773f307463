"""Everything that the events have told the window so far."""

from typing import NamedTuple

from meanwhile.core.events import (
    AssistantSaid,
    AssistantSpeaking,
    ConnectionUpdated,
    Event,
    ModelUpdated,
    Notification,
    PluginUpdated,
    Problem,
    ProblemSolved,
    ScriptWritten,
    State,
    StateChanged,
    TokensUsed,
    ToolExecutionUpdated,
    Upcoming,
    UpcomingChanged,
    UserSaid,
    UserSpeaking,
)
from meanwhile_ui.models.calls import CallLog
from meanwhile_ui.models.marks import Mark
from meanwhile_ui.models.problems import ENGINE, MICROPHONE, Problems
from meanwhile_ui.models.transcript import Transcript

_STATES: dict[State, tuple[Mark, str]] = {
    "starting": (Mark("Starting", "running", "quiet"), "Getting ready"),
    "listening": (Mark("Listening", "microphone", "good"), "Speak whenever you like"),
    "hearing": (Mark("Hearing you", "waves", "good"), "Go on"),
    "thinking": (Mark("Thinking", "dots", "accent"), "Working out an answer"),
    "speaking": (Mark("Speaking", "speaker", "accent"), "Press Esc to stop"),
    "muted": (Mark("Muted", "microphone-off", "warning"), "Unmute to talk, or type"),
    "reconnecting": (Mark("Reconnecting", "replay", "warning"), "Running tools carry on"),
    "dictating": (Mark("Dictating", "waves", "good"), "Your words go to the app in front"),
}
_NO_MICROPHONE = (Mark("No microphone", "microphone-off", "warning"), "You can still type")
_NO_SOUND = Mark("No sound", "microphone-off", "warning")
_NOT_STARTED = (Mark("Could not start", "error", "bad"), "Mend the problem, then try again")
_WAITING = Mark("Waiting", "pause", "quiet")
_HELD = (Mark("Welcome", "waves", "accent"), "Choose where it runs")
_MOST_NOTICES = 10
_MOST_TOOLS_NAMED = 3
_PLUGIN_NEWS = {
    "removed": "Removed {}",
    "failed": "Could not load {}",
    "disabled": "Disabled {}",
    "waiting": "{} needs your consent: see Plugins",
    "installing": "{}: {}",
}


class WayOfListening(NamedTuple):
    """The window's words for one listening mode."""

    name: str = "open"
    """Or "conversation", "push-to-talk" or "wake-word"."""
    keys: str = ""
    """Empty where no hotkey works."""
    wake_word: str = ""


class SessionModel:
    """The session's state, built from its events."""

    def __init__(self) -> None:
        self.state: State = "starting"
        self.calls = CallLog()
        self.upcoming: tuple[Upcoming, ...] = ()
        self.transcript = Transcript()
        self.problems = Problems()
        self.models: dict[str, ModelUpdated] = {}
        self.connection: ConnectionUpdated | None = None
        self.input_tokens = self.output_tokens = 0
        self.plugins: dict[str, PluginUpdated] = {}
        self.plugin_news: tuple[float, str] | None = None
        """When a plugin last changed, and how."""
        self.mute_requested: bool | None = None
        """Kept apart from the state, which does not tell it while the assistant speaks."""
        self.notices: dict[str, Notification] = {}
        """Those that the user has not dismissed, oldest first."""
        self._notice_count = 0
        self.way = WayOfListening()
        self.is_quiet = False
        self.is_held = False
        """The engine waits for the user to agree to a download."""

    @property
    def status(self) -> tuple[Mark, str]:
        """The state in words, and a hint."""
        if self.state == "muted" and MICROPHONE in self.problems:
            # One that only gives silence may be waiting for its key, or muted on purpose.
            if self.mute_requested:
                return _STATES["muted"]
            return (
                _NO_MICROPHONE
                if self.way.name in ("open", "conversation")
                else (_NO_SOUND, self.how_to_talk)
            )
        if self.state == "starting" and ENGINE in self.problems:
            return _NOT_STARTED
        if self.is_held:
            return _HELD
        mark, hint = _STATES[self.state]
        if self.is_waiting:
            mark, hint = _WAITING, self.how_to_talk
        elif self.state == "listening" and self.is_quiet:
            hint = "Quiet mode is on"
        elif self.state == "listening" and self.way.name == "conversation":
            hint = "Speak now"
        if self.connection and self.connection.sending_audio:
            hint = f"Audio is going to {self.connection.host}"
        return mark, hint

    @property
    def is_waiting(self) -> bool:
        """It takes no request until a click, the hotkey or the wake word."""
        return self.state == "muted" and not self.is_muted and self.way.name != "open"

    @property
    def how_to_talk(self) -> str:
        name, keys, wake_word = self.way
        keys = "" if "hotkey" in self.problems else keys
        if name == "push-to-talk":
            return f"Hold {keys or 'the button'} to talk"
        if name == "wake-word":
            return f"Say “{wake_word}” to talk"
        if "wake word" in self.problems:
            return f"Press {keys or 'Talk'}"
        return f"Say “{wake_word}”, or press {keys or 'Talk'}"

    @property
    def link(self) -> Mark | None:
        """What goes to a speech-to-speech engine's server now."""
        if (connection := self.connection) is None:
            return None
        if connection.sending_audio:
            return Mark(f"Sending audio to {connection.host}", "upload", "warning")
        if connection.connected:
            return Mark(f"Connected, sending no audio: {connection.host}", "cloud", "quiet")
        return Mark(f"Not connected to {connection.host}", "computer", "quiet")

    @property
    def is_muted(self) -> bool:
        if self.mute_requested is not None:
            return self.mute_requested
        return self.state == "muted" and self.way.name == "open" and MICROPHONE not in self.problems

    @property
    def microphone_is_open(self) -> bool:
        if self.state in ("listening", "hearing", "dictating"):
            return True
        busy = self.state in ("thinking", "speaking") and self.way.name != "push-to-talk"
        return busy and not self.mute_requested and MICROPHONE not in self.problems

    def apply(self, event: Event) -> None:
        match event:
            case ToolExecutionUpdated() | ScriptWritten():
                self.calls.apply(event)
            case UserSpeaking() | UserSaid() | AssistantSpeaking() | AssistantSaid():
                self.transcript.apply(event)
            case StateChanged():
                self.state = event.state
                if event.state in ("listening", "hearing"):
                    self.mute_requested = None
            case Problem():
                self._apply_problem(event)
            case ProblemSolved():
                self.problems.solve(event.source)
                if event.source == ENGINE:  # an engine starts afresh, and it may be another
                    self.models, self.connection = {}, None
            case ModelUpdated():
                self.models[event.role] = event
            case ConnectionUpdated() if event.connected or self.connection:
                self.connection = event
            case TokensUsed():
                self.input_tokens += event.input_tokens
                self.output_tokens += event.output_tokens
            case PluginUpdated():
                self._apply_plugin(event)
            case UpcomingChanged():
                self.upcoming = event.items
            case Notification():
                self._add_notice(event)

    def _add_notice(self, notice: Notification) -> None:
        """One that repeats takes the earlier one's place."""
        for key, earlier in list(self.notices.items()):
            if (earlier.title, earlier.text) == (notice.title, notice.text):
                del self.notices[key]
        self._notice_count += 1
        self.notices[f"notice {self._notice_count}"] = notice
        if len(self.notices) > _MOST_NOTICES:
            del self.notices[next(iter(self.notices))]

    def _apply_problem(self, problem: Problem) -> None:
        self.problems.report(problem.source, problem.message)
        if problem.source == ENGINE:  # the models that were on their way will not arrive
            self.models = {
                role: model for role, model in self.models.items() if model.stage == "ready"
            }

    def _apply_plugin(self, event: PluginUpdated) -> None:
        earlier = self.plugins.pop(event.plugin, None)
        if event.needs:
            news = f"{event.plugin}: {event.message} See Plugins"
        elif event.status in _PLUGIN_NEWS:
            news = _PLUGIN_NEWS[event.status].format(event.plugin, event.message or "installing")
        else:
            verb = "Reloaded" if earlier and earlier.tools else "Loaded"
            is_few = len(event.tools) <= _MOST_TOOLS_NAMED
            tools = ", ".join(event.tools) if is_few else f"{len(event.tools)} tools"
            news = f"{verb} {event.plugin}: {tools or 'no tools'}"
        if event.status != "removed":
            self.plugins[event.plugin] = event
        self.plugin_news = (event.at, news)
