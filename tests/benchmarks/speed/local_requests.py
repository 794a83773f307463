"""What the local engine's benchmark says. All of it is model-written, and stays on the computer."""

PARAPHRASES = (
    "Coffee is one for the shopping list.",
    "I need to be told when twenty minutes are up.",
    "Work out seventeen lots of four.",
    "Here's a note: the key is in the shed.",
    "The shopping list lacks bread.",
    "Time the rice, forty minutes.",
    "Five miles, what's that in kilometres?",
    "One more note: call the dentist.",
    "Get me a timer going, half an hour.",
    "Butter belongs on the shopping list.",
    "I want the sum of forty and nineteen.",
    "Store the fact that I like tea.",
    "Three pounds, how heavy is that in grams?",
    "Scribble down that the bus is at nine.",
    "A timer would help, fifty minutes.",
    "Shopping list, one more item: rice.",
    "I'm after a third of ninety.",
    "Have an alarm go off at seven tomorrow.",
    "For my notes: the roof leaks.",
    "Two litres, give me that in pints.",
    "Throw lemons onto my shopping list.",
    "One hour of timer would be good.",
    "Crunch this for me: nine times eight.",
    "Something to remember: I am left handed.",
    "Ten inches, I need that in centimetres.",
    "Pop a note in about the blue paint.",
    "The list is missing onions.",
    "Two hours, time that for me.",
    "Do the maths on sixty minus eleven.",
    "Capture a note that the car is due.",
    "Soap is missing from the shopping list.",
    "Six feet, tell me that in metres.",
    "My stew wants a timer, three hours.",
    "Log a note, the boiler was fixed.",
)
"""Meant to match no phrase. More than are needed, since a turn counts by what became of it."""

PHRASES = (
    *("What time is it?", "Set a timer for thirty minutes.", "Add milk to my shopping list."),
    *("What is twelve times nine?", "What's the date?", "Make a note that the door is red."),
    *("How much time is left?", "Add apples to my shopping list.", "What is forty plus two?"),
    *("Set a timer for two hours.", "What's on my shopping list?", "What day is it?"),
    *("Convert ten miles to kilometres.", "Cancel all timers.", "Read my notes."),
    *("Set a timer for forty minutes.", "What is ninety minus six?", "Pause the timer."),
    *("Add cheese to my shopping list.", "Resume the timer.", "What lists do I have?"),
    *("Remember that I like jazz.", "What is eight times seven?", "Set an alarm for six PM."),
    *("Add carrots to my shopping list.", "What alarms do I have?", "Cancel the alarm."),
    *("Set a timer for five hours.", "What is sixty divided by four?", "Tell me the time."),
    *("Add sugar to my shopping list.", "What is fifty plus fifty?", "Set a timer for an hour."),
    *("Make a note that the gate is open.", "What is seven times three?", "What's the time?"),
)

STOCK_TOOLS = ("timer_start", "list_add", "note_add", "calculator_evaluate")
STOCK_TURNS = (
    (PARAPHRASES[0], "Added coffee to your list."),
    (PARAPHRASES[1], "Timer set for 20 minutes."),
    (PARAPHRASES[2], "68"),
    (PHRASES[1], "Timer set for 30 minutes."),
    (PHRASES[2], "Added milk to your shopping list."),
)
"""For the stock chain: a request, and the result that its tool gives at once."""
