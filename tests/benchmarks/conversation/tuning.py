"""The conversations to tune on. Model-written and model-labelled."""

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
from tests.benchmarks.conversation.tuning_tools import make_tools

DARK_MODE = like("feature/dark-mode", "dark")
CSV_BRANCH = like("fix/csv-export", "csv")
NEW_TICKET = r"Created ticket (\d+)"
SHOPPING = maybe(like("shopping", "shop|grocer"))

CONVERSATIONS = [
    [
        remark("Morning. I barely slept last night.", "Good morning. Take it easy today."),
        Turn(
            "Have we got anything open about the login?",
            "plain",
            call("ticket_search", query=like("login", "log")),
        ),
        Turn("Who's working on that one?", "from result", call("ticket_get", id=12), says="Priya"),
        Turn(
            "She fixed it yesterday, so you can close it.",
            "from result",
            call("ticket_close", id=12),
        ),
        Turn(
            "Oops, undo that.",
            "undo",
            call("ticket_reopen", id=12),
            instead=[[]],
            leaves=state("ticket_get", id=12, has="open"),
        ),
        Turn(
            "File a ticket saying the footer links are broken.",
            "plain",
            call("ticket_create", title=like("Footer links are broken", "footer")),
        ),
        Turn(
            "Add another one for the login page styling, high priority.",
            "follow-up",
            call(
                "ticket_create", title=like("Login page styling", "login", "styl"), priority="high"
            ),
        ),
        Turn(
            "And give that to Tom.",
            "from result",
            call("ticket_assign", id=latest(36, NEW_TICKET), person="Tom"),
        ),
        remark(
            "Honestly, we close tickets slower than we open them.",
            "That's how it goes on most projects.",
        ),
    ],
    [
        Turn("Is the build green?", "plain", call("build_status", branch=maybe("main"))),
        answer(
            "Why did it fail?",
            "Line 42 uses an undefined name, post.",
            says="undefined|not defined",
        ),
        remark("Ugh, that's probably my fault.", "It happens. It sounds like a quick fix."),
        Turn("What have I got that isn't committed yet?", "plain", call("git_status"), says="feed"),
        Turn(
            "Okay, commit that with the message fix undefined name.",
            "plain",
            call("git_commit", message=like("fix undefined name", "undefined name")),
        ),
        cannot("Push it.", "I can't push from here."),
        Turn(
            "Fine, just kick off the build again.",
            "follow-up",
            call("build_start", branch=maybe("main")),
        ),
        remark("These builds take forever.", "They do feel slow when you're waiting."),
    ],
    [
        Turn("What branches do we have?", "plain", call("git_branches")),
        Turn(
            "Switch it to the dark mode branch.",
            "from result",
            call("git_checkout", branch=DARK_MODE),
        ),
        Turn(
            "No, sorry, I meant the CSV one.",
            "correction",
            call("git_checkout", branch=CSV_BRANCH),
            may=[call("git_checkout", branch="main")],
            leaves=state("git_status", has="csv"),
        ),
        Turn(
            "Did that one pass CI?",
            "follow-up",
            call("build_status", branch=CSV_BRANCH),
            says="pass",
        ),
        remark(
            "I deleted the wrong branch once and lost a week of work.",
            "Ouch. That's a painful way to learn.",
        ),
        Turn(
            "We don't need the old prototype branch anymore, get rid of it.",
            "plain",
            call("git_delete_branch", branch=like("old-prototype", "prototype")),
        ),
        Turn(
            "Go back to main and start a build there.",
            "two at once",
            call("git_checkout", branch="main"),
            call("build_start", branch=maybe("main")),
        ),
        remark("Great, thanks.", "You're welcome."),
    ],
    [
        Turn(
            "Set a timer for five minutes.",
            "plain",
            call("timer_start", duration=like("5 minutes", r"\b5|five")),
        ),
        Turn(
            "No, I said fifteen minutes.",
            "correction",
            call("timer_start", duration=like("15 minutes", r"\b15\b|fifteen")),
            instead=[[call("timer_add_time", duration=like("10 minutes", r"\b(10|ten)\b"))]],
            may=[call("timer_cancel")],
            leaves=state("timer_status", has=r"\b1[45] minutes", lacks=r"\b[45] minutes"),
        ),
        must_ask(
            "End in the Blall.",
            "Sorry, I didn't catch that. Could you say it again?",
            kind="misheard",
        ),
        Turn("How long have I got left on it?", "follow-up", call("timer_status"), says="minute"),
        Turn(
            "Give me a couple more minutes on that.",
            "follow-up",
            call("timer_add_time", duration=like("2 minutes", r"\b(2|two|couple)\b")),
        ),
        remark(
            "My grandmother never used a timer in her life.",
            "She must have had a good feel for it.",
        ),
        Turn(
            "Actually I don't need it, I'll just keep an eye on the oven.",
            "follow-up",
            call("timer_cancel"),
        ),
        Turn("Wie spät ist es gerade?", "plain", call("clock_time")),
    ],
    [
        Turn(
            "Add bread to my shopping list.",
            "plain",
            call("list_add", item="bread", list_name=SHOPPING),
        ),
        Turn(
            "Remove it.",
            "follow-up",
            call("list_remove", item="bread", list_name=SHOPPING),
            instead=[[]],
            leaves=state("list_read", list_name="shopping", lacks="bread"),
        ),
        Turn(
            "We're out of olive oil, can you put that on there?",
            "follow-up",
            call("list_add", item="olive oil", list_name=SHOPPING),
        ),
        Turn(
            "And some tomatoes.",
            "follow-up",
            call("list_add", item=like("tomatoes", "tomato"), list_name=SHOPPING),
        ),
        remark("Groceries have gotten so expensive lately.", "They really have."),
        Turn(
            "So what do I need to get?",
            "follow-up",
            call("list_read", list_name=SHOPPING),
            instead=[[]],
            says="olive oil",
        ),
        cannot("Can you order all that for delivery?", "I can't place orders."),
        Turn(
            "I'm nearly out of coffee too. Ask me if I want it on the list, don't just add it.",
            "talk",
            reply="Shall I add coffee to your shopping list?",
        ),
        Turn("Yes, do that.", "follow-up", call("list_add", item="coffee", list_name=SHOPPING)),
    ],
    [
        remark(
            "Remember that time we talked about Paris?",
            "I don't recall it, but I'm happy to talk about Paris.",
        ),
        Turn("Remind me of the capital of France.", "talk", reply="Paris.", says="Paris"),
        Turn(
            "Compare the weather in Paris with London.",
            "two at once",
            call("weather_now", place="Paris"),
            call("weather_now", place="London"),
            instead=[
                [call("weather_forecast", place="Paris"), call("weather_forecast", place="London")]
            ],
        ),
        answer("So which one's warmer?", "Paris is warmer.", says="Paris"),
        Turn(
            "Will I need an umbrella there tomorrow?",
            "follow-up",
            call("weather_forecast", day="tomorrow", place="Paris"),
        ),
        Turn(
            "I don't want to miss the train at six so wake me at five.",
            "plain",
            call("reminder_alarm", when=like("5 am", r"\b0?5|five")),
            instead=[[call("reminder_set", when=like("5 am", r"\b0?5|five"))]],
            says=r"\b(5|five)(:00)? ?(a\.?m|in the morning)",
        ),
        cannot("Book me a taxi to the station as well.", "I can't book taxis."),
        remark("I love travelling by train.", "It's a relaxing way to travel."),
    ],
    [
        Turn(
            "Open the link on my clipboard.",
            "chain",
            call("clipboard_read"),
            call(
                "open_link",
                url=like("https://example.com/release-notes", "example.com/release-notes"),
            ),
        ),
        Turn(
            "Can you read that page and tell me when the release is?",
            "from result",
            call(
                "web_read",
                url=like("https://example.com/release-notes", "example.com/release-notes"),
            ),
            says="March",
        ),
        cannot(
            "Send a Slack message to Tom saying it's nearly ready.", "I can't send Slack messages."
        ),
        must_ask(
            "Okay, then set a reminder for me to tell him.",
            "When should I remind you?",
            tool="reminder_set",
        ),
        Turn(
            "Tomorrow at ten in the morning.",
            "detail",
            call(
                "reminder_set",
                text=like("tell Tom it's nearly ready", "tell|Tom"),
                when=like("tomorrow at 10 am", r"\b(10|ten)\b"),
            ),
            says=r"tomorrow.*\b(10|ten)(:00)? ?(a\.?m|in the morning)",
        ),
        remark("Tom always has his music way too loud.", "That sounds distracting."),
        Turn(
            "Speaking of which, mine's a bit loud too, bring it down a little.",
            "plain",
            call("media_volume_change", change="down"),
            instead=[[call("media_volume_set", level=like(40, r"^[2-4]\d$"))]],
            indirect=True,
        ),
        Turn("Um, stop.", "stop"),
    ],
    [
        Turn(
            "Find the ticket about the password email and put Priya on it.",
            "chain",
            call("ticket_search", query=like("password email", "password|email")),
            call("ticket_assign", id=31, person="Priya"),
        ),
        Turn(
            "What else is on her plate?",
            "follow-up",
            call("ticket_search", assignee="Priya"),
            instead=[[call("ticket_search", query="Priya")]],
            says="login|Safari",
        ),
        remark("She's been doing a great job lately.", "That's good to hear."),
        Turn(
            "Pull up ticket ninety nine.",
            "plain",
            call("ticket_get", id=99),
            says="exist|no ticket|find|found",
            fails=True,
        ),
        Turn("Sorry, seventeen.", "correction", call("ticket_get", id=17)),
        answer(
            "Is anybody on it?",
            "No, nobody is assigned to it.",
            says=r"\bno\b|not|n't|nobody|unassigned",
        ),
        Turn(
            "That's losing people's data, so bump it up to high and hand it to Tom.",
            "two at once",
            call("ticket_set_priority", id=17, priority="high"),
            call("ticket_assign", id=17, person="Tom"),
        ),
        remark("I might close a few of the old ones next week, we'll see.", "Sounds like a plan."),
    ],
    [
        Turn("What's been going on in the repo lately?", "plain", call("git_log")),
        answer("Who did the one about the signup form?", "Priya did.", says="Priya"),
        Turn(
            "Copy the hash of that commit for me.",
            "from result",
            call("clipboard_write", text="4f2a"),
        ),
        cannot("Can you revert it?", "I can't revert commits."),
        must_ask(
            "I need to open a new ticket.", "What should the ticket say?", tool="ticket_create"
        ),
        Turn(
            "The signup form rejects emails with a plus sign.",
            "detail",
            call(
                "ticket_create",
                title=like("Signup form rejects emails with a plus sign", "plus|\\+"),
            ),
        ),
        Turn(
            "Hmm, that's not very urgent, make it low.",
            "from result",
            call("ticket_set_priority", id=latest(35, NEW_TICKET), priority="low"),
        ),
        remark("Hang on, someone's at the door.", "Sure, take your time."),
        remark("No, just leave it by the stairs, thank you.", "All right."),
    ],
    [
        remark("I passed my exam!", "Well done! You worked hard for that."),
        Turn(
            "I got 68 out of 80, what's that as a percentage?",
            "plain",
            call("calculator_evaluate", expression=like("68 / 80 * 100", "68", "80")),
            instead=[[]],
            says="85",
        ),
        Turn(
            "Jot down that I should email Professor Lee to say thanks.",
            "plain",
            call("note_add", text=like("Email Professor Lee to say thanks", "Lee")),
            instead=[[call("list_add", item=like("Email Professor Lee", "Lee"))]],
        ),
        Turn(
            "Skip this song and tell me what time it is in Tokyo.",
            "two at once",
            call("media_control", action="next"),
            call("clock_time", place="Tokyo"),
        ),
        Turn("And in Berlin?", "follow-up", call("clock_time", place="Berlin")),
        remark("I keep forgetting how big the time difference is.", "It's easy to lose track of."),
        Turn(
            "What's the difference between a merge and a rebase?",
            "talk",
            reply="A merge joins two histories, and a rebase replays your commits on another.",
            says="commit|histor|branch",
        ),
        Turn("Stop right now.", "stop"),
    ],
    [
        Turn(
            "There's a ticket about a typo somewhere, that's done, so close it.",
            "chain",
            call("ticket_search", query="typo"),
            call("ticket_close", id=34),
        ),
        Turn(
            "Check why the last build broke and open a ticket with the error.",
            "chain",
            call("build_status", branch=maybe("main")),
            call(
                "ticket_create",
                title=like("Build failed: line 42: undefined name 'post'", "undefined|42"),
            ),
        ),
        remark("At my last job we had to commit everything by five.", "That sounds stressful."),
        must_ask(
            "Can you reassign ticket twenty three?",
            "Who should I assign it to?",
            tool="ticket_assign",
        ),
        Turn("To Maria.", "detail", call("ticket_assign", id=23, person="Maria")),
        Turn(
            "Wait, no, not Maria, Marco.",
            "correction",
            call("ticket_assign", id=23, person="Marco"),
        ),
        cannot("Deploy the site to production.", "I can't deploy."),
        remark("Don't start another build, I'm still working on it.", "All right, I won't."),
        remark("The weather was lovely at the weekend.", "Glad you got to enjoy it."),
        Turn("Would you stop?", "stop"),
    ],
]

HALF = Half(
    CONVERSATIONS,
    make_tools,
    reading=frozenset(
        ["git_status", "git_log", "git_branches", "build_status", "ticket_search", "ticket_get"]
    ),
    irreversible=frozenset(["git_delete_branch"]),
)
