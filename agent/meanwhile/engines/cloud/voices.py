"""The services' own voices, the default first. Each speaks every language. Quick to import."""

VOICES = {
    "openai": (
        *("marin", "alloy", "ash", "ballad", "cedar"),
        *("coral", "echo", "sage", "shimmer", "verse"),
    ),
    "gemini": (
        *("Puck", "Achernar", "Achird", "Algenib", "Algieba", "Alnilam", "Aoede", "Autonoe"),
        *("Callirrhoe", "Charon", "Despina", "Enceladus", "Erinome", "Fenrir", "Gacrux"),
        *("Iapetus", "Kore", "Laomedeia", "Leda", "Orus", "Pulcherrima", "Rasalgethi"),
        *("Sadachbia", "Sadaltager", "Schedar", "Sulafat", "Umbriel", "Vindemiatrix"),
        *("Zephyr", "Zubenelgenubi"),
    ),
}
