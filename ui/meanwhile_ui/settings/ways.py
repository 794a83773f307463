"""The ways of listening, each with its title and what it means."""

WAYS = {
    "conversation": (
        "During a conversation",
        "It listens while you talk with it. After 30 s of silence, it waits for the wake word, "
        "the keys or a click.",
    ),
    "open": (
        "Open microphone",
        "It takes whatever is said near the microphone as a request, also while hidden.",
    ),
    "push-to-talk": (
        "Push to talk",
        "It hears you while you hold the keys, in any program. Where the desktop allows no such "
        "keys, give the command “meanwhile toggle” a shortcut.",
    ),
    "wake-word": (
        "Wake word",
        "It waits for the wake word, which is recognised on this computer. "
        "A follow-up question needs none.",
    ),
}
