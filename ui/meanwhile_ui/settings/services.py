from dataclasses import dataclass

from meanwhile_ui.models.marks import Mark
from meanwhile_ui.settings.backend import Destination, KeyState


@dataclass(frozen=True)
class Service:
    """Each thing that can be chosen, and what the dialog says about it."""

    title: str
    about: str = ""
    """What leaves the computer, where `sends` does not tell it all."""
    sends: str = ""
    """What goes to its server. Empty if it has none."""
    address_hint: str = ""
    example_url: str = ""
    model_hint: str = ""
    has_model: bool = True
    lists_models: bool = False
    finds_servers: bool = False


_TEXT = "the conversation's text, the tools' descriptions and their results"
_SPEECH = f"your voice while you speak, {_TEXT}"
_REQUEST = "each request for a script, and the tools' descriptions"
_SUITED = "The best for this computer"
_FIRST = "The server's first"

ENGINES = {
    "built-in": Service(
        "On this computer",
        "Nothing that you say leaves this computer, unless a plugin sends it. "
        "The models are downloaded once, from huggingface.co.",
        model_hint=_SUITED,
    ),
    "server": Service(
        "Your own model server",
        "The sound of your voice is not sent.",
        sends=_TEXT,
        address_hint="Ollama, llama.cpp, LM Studio, vLLM, or another with OpenAI's chat API.",
        example_url="http://localhost:11434",
        model_hint=_FIRST,
        lists_models=True,
        finds_servers=True,
    ),
    "openai": Service(
        "OpenAI, Azure or compatible",
        address_hint="For Azure, give your resource's address, and the deployment as the model.",
        sends=_SPEECH,
    ),
    "gemini": Service("Gemini", sends=_SPEECH),
}
WRITERS = {
    "conversation": Service(
        "The conversation's model",
        "Requests for scripts go where the conversation goes, and nowhere else.",
        has_model=False,
    ),
    "local": Service(
        "A model on this computer",
        "Scripts are written without anything leaving this computer.",
        model_hint=_SUITED,
    ),
    "openai-compatible": Service(
        "An OpenAI-compatible server",
        sends=_REQUEST,
        example_url="https://api.openai.com/v1",
        model_hint=_FIRST,
        lists_models=True,
    ),
    "anthropic": Service("Anthropic", sends=_REQUEST, model_hint="The model's name"),
}


def what_leaves(service: Service, to: Destination | None) -> Mark:
    if not service.sends:
        return Mark(service.about, "computer" if service.has_model else "dots", "good")
    if to and to.is_this_computer:
        words = f"Sent to {to.host}, a server on this computer, which may pass it on"
    elif to:
        words = f"Leaves this computer for {to.host}{'' if to.is_encrypted else ', unencrypted'}"
    else:
        words = "Sent to the server that you name"
    words = f"{words}: {service.sends}. {service.about}".strip()
    if to and to.is_this_computer:
        return Mark(words, "computer", "good")
    return Mark(words, "upload", "warning")


def about_key(state: KeyState, host: str, change: str | None) -> str:
    if change == "":
        return f"The key for {host} will be removed when you save."
    if not state.has_keyring:
        using = f"The key in {state.variable} is used. " if state.is_in_environment else ""
        other_way = f", or set {state.variable} and restart" if state.variable and not using else ""
        return (
            f"{using}There is no system keyring to store a key in. Install one, such as "
            f"GNOME Keyring or KWallet{other_way}."
        )
    if change:
        return f"Saving puts this key in the system keyring. It goes only to {host}."
    if state.is_stored:
        return f"A key for {host} is stored in the system keyring."
    if state.is_in_environment:
        return f"The key in {state.variable} is used. One entered here would take its place."
    return f"No key is stored for {host}."
