"""The conversations to report on. Do not read this while tuning.

Model-written and model-labelled.
"""

from tests.benchmarks.conversation.held_out_tools import make_tools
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

ON = like(100, r"^[1-9]")
LIVING_ROOM = like("living room", "living")
NEW_EXPENSE = r"Logged expense (\d+)"
TO_DO = maybe(like("to-do", r"to.?do"))
PACKING = like("packing", "pack")

CONVERSATIONS = [
    [
        remark("Phew, finally home.", "Welcome back."),
        Turn(
            "It's pitch black in the living room, can you do something about that?",
            "plain",
            call("lights_set", room=LIVING_ROOM, brightness=ON),
        ),
        Turn(
            "Whoa, take it down to about forty.",
            "follow-up",
            call("lights_set", room=LIVING_ROOM, brightness=40),
        ),
        Turn(
            "Same in the bedroom.", "follow-up", call("lights_set", room="bedroom", brightness=40)
        ),
        Turn("What's the heating set to?", "plain", call("thermostat_get"), says="19|nineteen"),
        Turn("Put it up two degrees.", "from result", call("thermostat_set", degrees=21)),
        remark("My dad never let anyone touch the thermostat.", "A lot of dads are like that."),
        Turn(
            "Actually, undo that.",
            "undo",
            call("thermostat_set", degrees=19),
            instead=[[]],
            leaves=state("thermostat_get", has=r"target\W+19"),
        ),
        cannot("Close the blinds too.", "I can't control the blinds."),
    ],
    [
        Turn("Anything new in my email?", "plain", call("mail_search"), says="Dana|four|4"),
        Turn("What does Dana want?", "from result", call("mail_read", id=41), says="Friday|lunch"),
        answer("Where did she want to go again?", "She suggested Osteria.", says="Osteria"),
        remark("Oh, I've heard that place is really good.", "Sounds promising."),
        Turn(
            "Write back and say one o'clock works for me.",
            "follow-up",
            call("mail_reply", id=41, text=like("One o'clock works for me.", "one|1")),
        ),
        Turn(
            "And remind me about that lunch on Friday at noon.",
            "follow-up",
            call(
                "reminder_set",
                text=like("lunch with Dana", "lunch"),
                when=like("Friday at noon", r"noon|12"),
            ),
            says=r"Friday",
        ),
        Turn(
            "The gadget one is just junk, get it out of my inbox.",
            "from result",
            call("mail_archive", id=44),
        ),
        remark("I get way too many newsletters.", "They do pile up."),
        cannot("Can you unsubscribe me from it?", "I can't unsubscribe you."),
    ],
    [
        Turn(
            "Look for the email from Bookbarn and read it to me.",
            "chain",
            call("mail_search", query="Bookbarn"),
            call("mail_read", id=43),
            says="way|77310|shipped",
        ),
        Turn(
            "So where's that package now?",
            "from result",
            call("parcel_track", tracking_number="77310"),
            says="Denver",
        ),
        answer("Which day did you say?", "Thursday.", says="Thursday"),
        remark("Good, I'm working from home that day anyway.", "That works out well."),
        Turn(
            "I've got another one coming, the number is 55812.",
            "follow-up",
            call("parcel_track", tracking_number="55812"),
            says="know|find|found|recogni",
            fails=True,
        ),
        Turn(
            "Oh, I swapped the digits, it's 55821.",
            "correction",
            call("parcel_track", tracking_number="55821"),
        ),
        answer("Why couldn't they deliver it?", "The gate was locked.", says="gate"),
        remark("That driver never even tries the bell.", "That's frustrating."),
        cannot("Get them to bring it again on Saturday.", "I can't reschedule deliveries."),
    ],
    [
        Turn(
            "I just paid 32 dollars for a taxi, put that on my expenses.",
            "plain",
            call("expense_add", what="taxi", amount=32),
        ),
        Turn(
            "Sorry, it was 42, not 32.",
            "correction",
            call("expense_add", what="taxi", amount=42),
            may=[call("expense_delete", id=latest(10, NEW_EXPENSE))],
            leaves=state("expense_list", has=r"\b42", lacks=r"\b32"),
        ),
        Turn(
            "Also six fifty for a coffee.",
            "follow-up",
            call("expense_add", what="coffee", amount=like(6.5, r"^6\.50?$")),
        ),
        remark("It all adds up so fast on these trips.", "It really does."),
        Turn(
            "What have I spent on travel so far?",
            "plain",
            call("expense_list"),
            says="48|104|62|train",
        ),
        Turn(
            "The parking shouldn't be there, that was personal. Take it off.",
            "from result",
            call("expense_delete", id=9),
        ),
        must_ask("Oh, and log the printer paper I bought.", "How much was it?", tool="expense_add"),
        Turn("Eighteen dollars.", "detail", call("expense_add", what="paper", amount=18)),
        remark("Okay, that's everything I think.", "All right."),
    ],
    [
        Turn("Did I leave any lights on?", "plain", call("lights_status"), says="kitchen"),
        Turn(
            "Kill the kitchen and the garage.",
            "two at once",
            call("lights_set", room="kitchen", brightness=0),
            call("lights_set", room="garage", brightness=0),
        ),
        remark("The kids leave the lights on all the time.", "Kids do that."),
        Turn(
            "Lock the front door and drop the heating to sixteen.",
            "two at once",
            call("door_lock", door="front"),
            call("thermostat_set", degrees=16),
        ),
        Turn(
            "Do the back one as well.",
            "follow-up",
            call("door_lock", door="back"),
            says="batter|not lock|n.t lock",
            fails=True,
        ),
        answer("What's wrong with it?", "Its battery is flat.", says="batter"),
        Turn(
            "Stick buy batteries on my to-do list then.",
            "plain",
            call("list_add", item=like("buy batteries", "batter"), list_name=TO_DO),
        ),
        Turn(
            "I have to be up at half past six tomorrow, so make sure I am.",
            "plain",
            call(
                "reminder_alarm",
                when=like("tomorrow at 6:30 am", "6.?30|half past (six|6)|six.thirty"),
            ),
            instead=[
                [call("reminder_set", when=like("tomorrow at 6:30 am", "6.?30|half past (six|6)"))]
            ],
            says=r"6:30 ?(a\.?m|in the morning)",
        ),
        remark("Night night.", "Good night."),
    ],
    [
        Turn(
            "The rice needs twelve minutes, keep track of that for me.",
            "plain",
            call("timer_start", duration=like("12 minutes", "12|twelve")),
        ),
        Turn(
            "How much is three quarters of a cup in millilitres?",
            "plain",
            call(
                "calculator_convert",
                amount=0.75,
                unit=like("cup", "cup"),
                to_unit=like("ml", "ml|millil"),
            ),
            instead=[[]],
            says=r"17\d|18\d",
        ),
        Turn(
            "And two cups?",
            "follow-up",
            call(
                "calculator_convert",
                amount=2,
                unit=like("cup", "cup"),
                to_unit=like("ml", "ml|millil"),
            ),
            instead=[[]],
            says=r"47\d|480|500",
        ),
        remark("I always make too much rice.", "Leftovers make good fried rice."),
        Turn(
            "What can I use instead of buttermilk?",
            "talk",
            reply="Milk with a little lemon juice.",
            says="lemon|vinegar|yog",
        ),
        Turn("Is the rice nearly done?", "follow-up", call("timer_status"), says="minute"),
        Turn(
            "Pause the music and turn the kitchen lights down to half.",
            "two at once",
            call("media_control", action="pause"),
            call("lights_set", room="kitchen", brightness=50),
        ),
        cannot("Preheat the oven to two hundred.", "I can't control the oven."),
        remark("Sam, can you get the plates out, please?", "All right."),
    ],
    [
        Turn(
            "Find the water bill in my mail and tell me how much it is.",
            "chain",
            call("mail_search", query="water"),
            call("mail_read", id=42),
            says="86|eighty.six",
        ),
        answer("When's it due?", "On June 3.", says="June"),
        remark("That's a lot more than last year.", "Prices have gone up."),
        Turn(
            "We split it three ways, what's my share?",
            "from result",
            call("calculator_evaluate", expression=like("86 / 3", "86", "3")),
            instead=[[]],
            says="28|twenty.eight",
        ),
        cannot("Go ahead and pay it.", "I can't make payments."),
        Turn("All right, archive that email.", "from result", call("mail_archive", id=42)),
        Turn(
            "No wait, I still need it, bring it back.",
            "undo",
            call("mail_unarchive", id=42),
            instead=[[]],
            leaves=state("mail_search", has="Northgate"),
        ),
        remark("I used to archive everything and then never find it again.", "That's easily done."),
    ],
    [
        Turn(
            "What's it going to be like in Lisbon on Saturday?",
            "plain",
            call("weather_forecast", day="saturday", place="Lisbon"),
        ),
        Turn(
            "What about Sunday?",
            "follow-up",
            call("weather_forecast", day="sunday", place="Lisbon"),
        ),
        remark("Typical, it always rains when I go away.", "That's bad luck."),
        Turn(
            "Put a raincoat on my packing list.",
            "plain",
            call("list_add", item=like("raincoat", "raincoat"), list_name=PACKING),
        ),
        Turn(
            "My charger too.",
            "follow-up",
            call("list_add", item=like("charger", "charger"), list_name=PACKING),
        ),
        Turn(
            "Scratch the raincoat, I'll borrow one.",
            "correction",
            call("list_remove", item="raincoat"),
            leaves=state("list_read", list_name="packing", lacks="raincoat"),
        ),
        Turn(
            "How do you say thank you in Portuguese?",
            "talk",
            reply="Obrigado, or obrigada.",
            says="obrigad",
        ),
        cannot("Check me in for my flight.", "I can't check you in."),
        remark(
            "Last time I set three alarms and still nearly missed the plane.",
            "That sounds stressful.",
        ),
    ],
    [
        must_ask(
            "Change the heating for me, would you?", "To what temperature?", tool="thermostat_set"
        ),
        Turn("Twenty two.", "detail", call("thermostat_set", degrees=22)),
        Turn(
            "Hmm, no, make that twenty.",
            "correction",
            call("thermostat_set", degrees=20),
            may=[call("thermostat_set", degrees=19)],
            leaves=state("thermostat_get", has=r"target\W+20"),
        ),
        remark("Don't touch the hallway light, I like it like that.", "I'll leave it as it is."),
        must_ask("Sit the of her mint.", "Sorry, could you say that again?", kind="misheard"),
        Turn(
            "Keep in mind for the future that I'm allergic to walnuts.",
            "plain",
            call("memory_save", fact=like("I am allergic to walnuts", "walnut")),
        ),
        remark("My sister's allergic to cats and she's got two of them.", "That's devotion."),
        must_ask(
            "Can you track a parcel for me?", "What is the tracking number?", tool="parcel_track"
        ),
        Turn(
            "It's 77310.",
            "detail",
            call("parcel_track", tracking_number="77310"),
            says="Denver|Thursday",
        ),
        Turn("Okay, stop talking now.", "stop"),
    ],
    [
        Turn(
            "See what the team lunch cost in my expenses and copy the amount to the clipboard.",
            "chain",
            call("expense_list"),
            call("clipboard_write", text=like("112.50", r"112\.5")),
        ),
        Turn(
            "The train ticket got refunded, so that can go.",
            "from result",
            call("expense_delete", id=7),
        ),
        remark("Finance still hasn't paid me back for March.", "That's a long wait."),
        Turn(
            "Nudge me at four tomorrow afternoon to chase them.",
            "plain",
            call(
                "reminder_set",
                text=like("chase finance", "chase|finance"),
                when=like("tomorrow at 4 pm", "4|four|16"),
            ),
            says=r"tomorrow.*\b(4|four)(:00)? ?(p\.?m|in the afternoon)",
        ),
        Turn(
            "What have I got set for tomorrow?",
            "follow-up",
            call("reminder_list"),
            instead=[[]],
            says="chase|finance",
        ),
        Turn(
            "You know what, cancel that one, I'll just walk over there.",
            "follow-up",
            call("reminder_cancel"),
            leaves=state("reminder_list", lacks="chase|finance"),
            instead=[[]],
        ),
        Turn(
            "Dig up Dana's email and tell her I'm running ten minutes late.",
            "chain",
            call("mail_search", query="Dana"),
            call("mail_reply", id=41, text=like("I'm running ten minutes late.", "late")),
        ),
        cannot("Actually, just give her a call.", "I can't make calls."),
        Turn(
            "Check the thermostat and set it one degree lower than it's set now.",
            "chain",
            call("thermostat_get"),
            call("thermostat_set", degrees=18),
        ),
        remark("You've been a big help today.", "Glad to hear it."),
    ],
]

HALF = Half(
    CONVERSATIONS,
    make_tools,
    reading=frozenset(
        [
            "lights_status",
            "thermostat_get",
            "mail_search",
            "mail_read",
            "parcel_track",
            "expense_list",
        ]
    ),
    irreversible=frozenset(["mail_reply", "expense_delete"]),
)
