"""Where each service of the Settings dialog connects, and which key it is given."""

from urllib.parse import urlsplit

from meanwhile.engines.cloud.endpoint import socket_url
from meanwhile.engines.options import default_url
from meanwhile.scripts.llm import ANTHROPIC_URL, OPENAI_URL
from meanwhile.system import keys
from meanwhile.system.errors import MeanwhileError
from meanwhile_app.config.settings_rules import address_fault
from meanwhile_ui.settings.backend import Choice

TABLES = {
    "server": "local",
    "openai": "openai",
    "gemini": "gemini",
    "openai-compatible": "scripts",
    "anthropic": "scripts",
}
"""The services that have a server, each with its table in the settings file."""


def usual_url(service: str) -> str:
    return ANTHROPIC_URL if service == "anthropic" else default_url(service) or ""


def server_url(choice: Choice) -> str:
    """With the scheme that its client would add, as that decides the host that a key is for."""
    url = choice.url or usual_url(choice.service)
    if not url:
        raise MeanwhileError("Enter the server's address.")
    if fault := address_fault(TABLES[choice.service], url):
        raise MeanwhileError(fault)
    if default := default_url(choice.service):
        return socket_url(url, default)
    scheme = "https" if choice.service == "anthropic" else "http"
    return url if "://" in url else f"{scheme}://{url}"


def key_variable(choice: Choice) -> str | None:
    url = server_url(choice)
    if choice.service == "openai":
        from meanwhile.engines.openai.engine import is_azure

        return "AZURE_OPENAI_API_KEY" if is_azure(url) else "OPENAI_API_KEY"
    if choice.service == "openai-compatible" and keys.host_of(url) == urlsplit(OPENAI_URL).hostname:
        return "OPENAI_API_KEY"
    return {"gemini": "GEMINI_API_KEY", "anthropic": "ANTHROPIC_API_KEY"}.get(choice.service)
