"""Plain requests for the built-ins in other languages. Model-written and model-labelled."""

from tests.benchmarks.conversation.labels import call, like

REQUESTS = {
    "Stell einen Timer auf zehn Minuten.": call(
        "timer_start", duration=like("10 minutes", "10|ten")
    ),
    "Wie spät ist es in Tokio?": call("clock_time", place=like("Tokyo", "tok[iy]o")),
    "Mach bitte die Musik leiser.": call("media_volume_change", change="down"),
    "Quel temps fera-t-il demain à Lyon ?": call("weather_forecast", day="tomorrow", place="Lyon"),
    "Ajoute du beurre à ma liste de courses.": call(
        "list_add", item=like("beurre", "beurre|butter")
    ),
    "¿Cuánto es diecisiete por veintitrés?": call(
        "calculator_evaluate", expression=like("17 * 23", "17", "23")
    ),
    "Despiértame mañana a las siete.": call(
        "reminder_alarm", when=like("tomorrow at 7 am", "7|seven")
    ),
    "Passa alla prossima canzone.": call("media_control", action="next"),
    "Che giorno è oggi?": call("clock_date"),
    "Anota que a chave está na gaveta.": call(
        "note_add", text=like("A chave está na gaveta", "chave|key")
    ),
    "Wat staat er op mijn boodschappenlijst?": call("list_read"),
    "Jaka jest teraz pogoda w Krakowie?": call("weather_now", place=like("Kraków", "[kc]ra[kc]")),
}
