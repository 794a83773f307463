"""Opening apps and links."""

import re
from urllib.parse import parse_qsl, quote, urlsplit

from meanwhile import MeanwhileError, RunContext

from .host import system, tools
from .names import has_words, is_called, words

# "Open {name}" would also catch "open the garage door".
COMMON_APPS = (
    "browser", "calculator", "chrome", "discord", "excel", "file manager", "firefox", "notepad",
    "outlook", "safari", "slack", "spotify", "terminal", "text editor", "thunderbird", "zoom",
)  # fmt: skip
MAIL_FIELDS = {"to", "cc", "bcc", "subject", "body"}  # some mail apps obey "attach"


@tools.action(
    "Start an installed app",
    confirm=True,
    sends_out=True,
    phrases=[
        "(open|launch) [the|my] {name} (app|application)",
        *[(f"(open|launch) [the|my|a] {app}", {"name": app}) for app in COMMON_APPS],
    ],
)
def open_app(name: str, ctx: RunContext) -> str:
    apps, wanted = system.apps(), words(name)
    names = [app for app in apps if is_called(app, wanted)] or [
        app for app in apps if wanted and has_words(app, wanted)
    ]
    if not names:
        raise MeanwhileError(f"I found no app called {name}.")
    if len({apps[app] for app in names}) > 1:
        names = [ctx.ask(f"Which app: {' or '.join(sorted(names)[:5])}?", sorted(names)[:5])]
    system.launch(apps[names[0]])
    return f"Starting {names[0]}."


@tools.action(
    "Open a web address in the browser",
    sends_out=True,
    phrases=[
        "(open|go to|visit) the (website|web page|webpage|url|link) {url}",
        "open {url} in (my|the|a) [web] browser",
    ],
)
def open_link(url: str) -> str:
    system.show(checked_link(url))
    return "Opening the link."


def checked_link(url: str) -> str:
    url = re.sub(r"(?i) slash ", "/", re.sub(r"(?i) dot ", ".", url.strip()))
    if re.match(r"(localhost|[\w-]+(\.[\w-]+)+)(:\d+)?([/?#]|$)", url):
        url = f"https://{url}"
    try:
        parts = urlsplit(url)
    except ValueError:
        parts = urlsplit("")
    if parts.scheme == "mailto":
        if any(name.lower() not in MAIL_FIELDS for name, _ in parse_qsl(parts.query)):
            raise MeanwhileError("A mail link may hold only addresses, a subject and a body.")
    elif parts.scheme not in ("http", "https") or not parts.hostname or " " in parts.netloc:
        raise MeanwhileError("I open only http, https and mailto links, such as example.com.")
    return quote(parts.geturl(), safe="%/:?#[]@!$&'()*+,;=")
