"""More conversations to tune on, in an office. Model-written and model-labelled."""

from tests.benchmarks.conversation.labels import (
    Half,
    Turn,
    answer,
    call,
    cannot,
    latest,
    like,
    maybe,
    must_ask,
    remark,
    state,
)
from tests.benchmarks.conversation.tuning_office_tools import make_tools

NEW_BOOKING, NEW_EXPENSE = r"That is booking (\d+)", r"Saved expense (\d+)"
TAXI = like("Taxi from the airport", "taxi|cab")
THURSDAY = like("Thursday at 11", r"thu|\d-\d\d")  # or a date
NO = r"\bno\b|not|n't|nope"

CONVERSATIONS = [
    [
        Turn("Did anyone message me while I was out?", "plain", call("get_unread")),
        answer("Sorry, what was Dana after?", "The slides for the launch.", says="slides"),
        Turn(
            "Tell her I'll have them over by three.",
            "from result",
            call("message_send", to="Dana", text=like("I'll have them over by three", "three|3")),
        ),
        remark("She sends me more messages than my own mother.", "She keeps you busy."),
        Turn(
            "And say yes to the lunch one.",
            "from result",
            call("message_send", to="Felix", text=like("Yes to lunch", r"\w")),
        ),
        cannot("Ooh, can you get us a table there?", "I can't reserve tables."),
        Turn(
            "Okay, I need to concentrate, put me down as busy.",
            "plain",
            call("set_presence", status="busy"),
        ),
        Turn(
            "Count me down forty five minutes, would you?",
            "plain",
            call("timer_start", duration=like("45 minutes", "45|forty.five|2700")),
            instead=[[call("reminder_set", when=like("in 45 minutes", "45|forty.five"))]],
        ),
        remark("These slides aren't going to write themselves.", "Good luck with them."),
    ],
    [
        Turn(
            "Is there anywhere free Thursday at eleven that fits six of us?",
            "plain",
            call("rooms_available", when=THURSDAY),
            says="Cedar|Maple",
        ),
        Turn(
            "Grab the smaller of the ones we'd fit in.",
            "from result",
            call("book_room", room="Cedar", when=THURSDAY),
        ),
        Turn(
            "Ah, hang on, sales are coming too. Make it Maple instead.",
            "correction",
            call("book_room", room="Maple", when=THURSDAY),
            may=[call("booking_cancel", booking_id=latest(75, NEW_BOOKING))],
            leaves=state("my_bookings", has="Maple", lacks=r"(?s)Cedar.*Cedar"),
        ),
        answer("How many does that one seat?", "Maple seats 14.", says="14|fourteen"),
        remark("That room always smells of somebody's lunch.", "That's not ideal."),
        cannot("Turn the heating up in there beforehand.", "I can't change the heating."),
        Turn(
            "Let Felix know which room we're in.",
            "from result",
            call("message_send", to="Felix", text=like("We're in Maple on Thursday", "Maple")),
        ),
        Turn(
            "Stick whiteboard pens on my shopping list.",
            "plain",
            call("list_add", item=like("whiteboard pens", "pens")),
        ),
        remark("Half these meetings could be an email.", "Many people would agree."),
    ],
    [
        remark("I've got a wallet full of receipts here.", "That's quite a pile."),
        Turn(
            "Put in fifteen euros for the taxi from the airport.",
            "plain",
            call("expense_create", description=TAXI, amount=15),
        ),
        Turn(
            "No, fifty. Five oh.",
            "correction",
            call("expense_create", description=TAXI, amount=50),
            may=[call("expense_delete", id=latest(205, NEW_EXPENSE))],
            leaves=state("list_expenses", has=r"\b50\b", lacks=r"\b15\b"),
        ),
        Turn(
            "Good, send that one off for approval.",
            "from result",
            call("expense_submit", id=latest(206, NEW_EXPENSE)),
        ),
        must_ask("There's one for parking as well.", "How much was it?", tool="expense_create"),
        Turn(
            "Twelve euros eighty.",
            "detail",
            call(
                "expense_create",
                description=like("Parking", "parking"),
                amount=like(12.8, r"^12\.80?$"),
            ),
        ),
        Turn(
            "What's a hundred and thirty two split three ways?",
            "plain",
            call("calculator_evaluate", expression=like("132 / 3", "132|thirty.two", r"3|three")),
            instead=[[]],
            says="44|forty.four",
        ),
        cannot("Can you scan this receipt for me?", "I can't scan receipts."),
        remark("One guy here tried to expense a kayak once.", "That's ambitious."),
    ],
    [
        Turn("Is everything up in production?", "plain", call("get_health"), says="mailer"),
        answer("What's it dying of, the mailer?", "It ran out of memory.", says="memory"),
        Turn("Go on, turn it off and on again.", "from result", call("restart", service="mailer")),
        remark("We restart that thing about twice a week.", "It sounds like it needs a real fix."),
        Turn(
            "And the one with the timeouts, put it back on the version before.",
            "from result",
            call("deploy_rollback", service="checkout"),
        ),
        answer("So what's it running now?", "Version 2.7.", says=r"2\.7|two point seven"),
        Turn(
            "Tell Ravi I rolled checkout back, and give me a nudge in ten minutes to look at it.",
            "two at once",
            call("message_send", to="Ravi", text=like("I rolled checkout back", "check.?out")),
            call(
                "reminder_set",
                text=like("look at checkout", r"\w"),
                when=like("in 10 minutes", r"10|ten|\d:\d\d"),
            ),
            instead=[
                [
                    call(
                        "message_send", to="Ravi", text=like("Rolled back checkout", "check.?out")
                    ),
                    call("timer_start", duration=like("10 minutes", "10|ten|600")),
                ]
            ],
        ),
        cannot("Could you give the mailer more memory?", "I can't change its memory."),
        remark("And that's why you never deploy on a Friday.", "A lesson worth keeping."),
    ],
    [
        Turn(
            "Which of my expenses haven't I sent in yet?",
            "plain",
            call("list_expenses", status=maybe(like("draft", "draft|all"))),
        ),
        answer("What's the biggest of those?", "The client dinner, 132 euros.", says="dinner"),
        Turn(
            "Submit that and the train.",
            "two at once",
            call("expense_submit", id=203),
            call("expense_submit", id=202),
        ),
        Turn(
            "The headphones were really for me, so bin that one.",
            "from result",
            call("expense_delete", id=204),
        ),
        remark("They took two months to pay me back last time.", "That's a long wait."),
        Turn(
            "Who have we got in finance?",
            "plain",
            call("search_contacts", query="finance"),
            says="Ingrid",
        ),
        must_ask("Send her a quick message for me.", "What should it say?", tool="message_send"),
        Turn(
            "Just that my Lyon claims are all in now.",
            "detail",
            call("message_send", to="Ingrid", text=like("My Lyon claims are all in now", "Lyon")),
        ),
        remark("Lovely, that's a weight off.", "Glad to hear it."),
    ],
    [
        Turn(
            "The interview's fallen through, so let that room go.",
            "chain",
            call("my_bookings"),
            call("booking_cancel", booking_id=74),
        ),
        remark("Shame, he looked great on paper.", "That is a shame."),
        Turn(
            "Have I still got somewhere for the standup?",
            "follow-up",
            call("my_bookings"),
            instead=[[]],
            says=r"Cedar|\byes\b",
        ),
        must_ask("I'm going to need Birch at some point, book it.", "For when?", tool="book_room"),
        Turn(
            "Friday at four.",
            "detail",
            call("book_room", room="Birch", when=like("Friday at 4", r"fri|\d-\d\d", "4|four|16")),
        ),
        Turn(
            "Oh, I'm off that day. Scrap that.",
            "undo",
            call("booking_cancel", booking_id=latest(75, NEW_BOOKING)),
            instead=[[]],
            leaves=state("my_bookings", lacks=r"\b7[5-9]\b"),
        ),
        remark("People book these rooms and then never turn up.", "That's frustrating."),
        Turn(
            "Write this down somewhere, the door code's changed to 4471.",
            "plain",
            call("note_add", text=like("The door code has changed to 4471", "4471")),
            instead=[[call("memory_save", fact="4471")]],
        ),
        Turn(
            "Don't let me forget to water the plants tomorrow at nine in the morning.",
            "plain",
            call(
                "reminder_set",
                text=like("water the plants", "plants"),
                when=like("tomorrow at 9 am", "9|nine"),
            ),
        ),
    ],
    [
        Turn(
            "I'm back at my desk, set me to available.",
            "plain",
            call("set_presence", status="available"),
        ),
        Turn(
            "How's the website holding up?",
            "plain",
            call("get_health", service=maybe(like("website", "website|all"))),
        ),
        Turn(
            "And checkout?",
            "follow-up",
            call("get_health", service=maybe(like("checkout", "checkout|all"))),
            instead=[[]],
            says="degraded|time.?outs|timing out",
        ),
        remark("No, don't roll anything back yet, I want to think.", "All right, I won't."),
        Turn(
            "Find out who's in operations and ask them to take a look at it.",
            "chain",
            call("search_contacts", query=like("operations", "operations")),
            call(
                "message_send",
                to="Ravi",
                text=like("Could you take a look at checkout?", "look|check"),
            ),
        ),
        answer("What extension is he on?", "Extension 418.", says="418|4 1 8|four.*eight"),
        cannot("Put me through to him.", "I can't make calls."),
        Turn(
            "See if any of the services is completely down, and restart it if so.",
            "chain",
            call("get_health"),
            call("restart", service="mailer"),
        ),
        Turn(
            "What does a 502 actually mean?",
            "talk",
            reply="Bad gateway: a server got a bad response from the one behind it.",
            says="gateway|upstream|proxy|server",
        ),
    ],
    [
        Turn(
            "What's Felix's extension?",
            "plain",
            call("search_contacts", query="Felix"),
            says="230|2 3 0|two.*(thirty|three)",
        ),
        Turn(
            "And Dana's?",
            "follow-up",
            call("search_contacts", query="Dana"),
            says="214|2 1 4|two.*four",
        ),
        answer(
            "Are they on the same team?", "No, design and marketing.", says=f"{NO}|design|differ"
        ),
        remark("I can never keep track of who does what here.", "It's a lot to keep track of."),
        Turn(
            "Get me Maple tomorrow at two for the budget review.",
            "plain",
            call("book_room", room="Maple", when=like("tomorrow at 2", "2|two|14")),
        ),
        Turn(
            "Check what the hotel came to and make a note of the amount.",
            "chain",
            call("list_expenses"),
            call("note_add", text=like("Hotel in Lyon: 240 euros", "240")),
        ),
        cannot("How many holiday days have I got left?", "I can't see your holiday allowance."),
        Turn(
            "Mark me away and tell Dana I've gone home.",
            "two at once",
            call("set_presence", status="away"),
            call("message_send", to="Dana", text=like("I've gone home", "home")),
        ),
        remark("See you tomorrow, if the servers survive the night.", "See you tomorrow."),
    ],
]

HALF = Half(
    CONVERSATIONS,
    make_tools,
    reading=frozenset(
        [
            "search_contacts",
            "get_unread",
            "rooms_available",
            "my_bookings",
            "list_expenses",
            "get_health",
        ]
    ),
    irreversible=frozenset(["expense_delete", "deploy_rollback"]),
)
