"""More conversations to tune on, in a shop. Model-written and model-labelled."""

from tests.benchmarks.conversation.labels import (
    Half,
    Turn,
    answer,
    call,
    cannot,
    like,
    maybe,
    must_ask,
    remark,
    state,
)
from tests.benchmarks.conversation.tuning_shop_tools import make_tools

LAMP, RUG, SHELF = like("desk lamp", "lamp"), like("wool rug", "rug"), like("oak shelf", "shel")

CONVERSATIONS = [
    [
        Turn("Right, we're ready, flip the sign to open.", "plain", call("set_sign", state="open")),
        remark("It's freezing in here this morning.", "I hope it warms up soon."),
        Turn("What has Helen bought from us?", "plain", call("find_orders", query="Helen")),
        Turn("The rug went out just now.", "from result", call("ship_order", order_id=1047)),
        Turn(
            "Send the other one too, and make it express.",
            "from result",
            call("ship_order", order_id=1041, express=True),
        ),
        remark("She's one of our nicest customers.", "That's good to hear."),
        Turn(
            "Text her that both parcels are on the way.",
            "chain",
            call("get_customer", name="Helen"),
            call(
                "send_sms", phone="555-0142", message=like("Both parcels are on the way", "parcel")
            ),
        ),
        cannot("Print the shipping labels.", "I can't print labels."),
    ],
    [
        Turn("Are we out of desk lamps?", "plain", call("check_stock", product=LAMP)),
        must_ask("We'd better get some more in.", "How many?", tool="restock"),
        Turn("Twenty should do.", "detail", call("restock", product=LAMP, quantity=20)),
        Turn("What about the rugs?", "follow-up", call("check_stock", product=RUG)),
        remark("Nobody buys rugs in summer.", "They'll sell in the autumn."),
        Turn("Knock them down to 79.", "follow-up", call("set_price", product=RUG, price=79)),
        Turn("Hang on, I meant 69.", "correction", call("set_price", product=RUG, price=69)),
        remark("My dad would never have allowed a discount.", "Times change."),
    ],
    [
        Turn("What's coming up in the diary?", "plain", call("list_appointments")),
        answer("When's the accountant again?", "On Tuesday at 10.", says="Tuesday"),
        Turn(
            "Can you reschedule that to Wednesday at two?",
            "from result",
            call(
                "move_appointment", appointment_id="m1", when=like("Wednesday at two", "Wednesday")
            ),
        ),
        remark("I always dread those meetings.", "Few people enjoy them."),
        Turn(
            "And call off the window cleaner.",
            "from result",
            call("cancel_appointment", appointment_id="m2"),
        ),
        Turn(
            "Pencil in the electrician for Friday at nine.",
            "plain",
            call(
                "add_appointment",
                title=like("Electrician", "electrician"),
                when=like("Friday at nine", "Friday"),
            ),
        ),
        Turn(
            "Oh wait, it's Saturday, not Friday.",
            "correction",
            call(
                "add_appointment",
                title=like("Electrician", "electrician"),
                when=like("Saturday at nine", "Saturday"),
            ),
            instead=[[call("move_appointment", when=like("Saturday", "Saturday"))]],
            may=[call("cancel_appointment", appointment_id="m3")],
            leaves=state("list_appointments", has="Saturday", lacks="Friday"),
        ),
        cannot("Email him a confirmation.", "I can't send email."),
    ],
    [
        remark("Phew, what a day.", "You've earned a rest."),
        Turn("How did we do today?", "plain", call("sales_report", period=maybe("today"))),
        Turn("And over the whole month?", "follow-up", call("sales_report", period="month")),
        answer("How many orders was that?", "100 orders.", says="100|hundred"),
        remark("Last year we had to refund half of December.", "That sounds rough."),
        Turn(
            "Omar's lamp arrived broken, so give him his money back.",
            "chain",
            call("find_orders", query=like("Omar", "Omar|lamp")),
            call("refund_order", order_id=1042),
        ),
        Turn(
            "Put the closed sign up and remind me at eight tomorrow morning to ring the courier.",
            "two at once",
            call("set_sign", state="closed"),
            call(
                "reminder_set",
                text=like("ring the courier", "courier"),
                when=like("tomorrow at 8 am", r"\b0?8|eight"),
            ),
        ),
        remark("Good night, then.", "Good night."),
    ],
    [
        Turn(
            "Look up the coat rack order and get me that customer's number.",
            "chain",
            call("find_orders", query="coat rack"),
            call("get_customer", name="Yuki"),
            says="0119",
        ),
        answer("Has she paid yet?", "No, it is unpaid.", says=r"\bno\b|not|n't|unpaid"),
        must_ask("Drop her a text.", "What should it say?", tool="send_sms"),
        Turn(
            "Your coat rack is waiting for you.",
            "detail",
            call(
                "send_sms",
                phone="555-0119",
                message=like("Your coat rack is waiting for you.", "waiting"),
            ),
        ),
        remark("I won't ship it until she pays.", "That's sensible."),
        cannot("Charge her card for it.", "I can't charge cards."),
        Turn("What does VAT stand for?", "talk", reply="Value added tax.", says="value.added tax"),
        remark("I should really put the prices up one of these days.", "Whenever you're ready."),
    ],
    [
        Turn(
            "How many shelves and coat racks have we got left?",
            "two at once",
            call("check_stock", product=SHELF),
            call("check_stock", product=like("coat rack", "rack")),
        ),
        Turn(
            "Get ten more of the first one.",
            "from result",
            call("restock", product=SHELF, quantity=10),
        ),
        remark("The supplier was late twice last month.", "That's annoying."),
        Turn(
            "I'm popping out for lunch, let people know I'll be back soon.",
            "plain",
            call("set_sign", state="back soon"),
        ),
        Turn(
            "Ping me in half an hour.",
            "plain",
            call("timer_start", duration=like("30 minutes", "30|half")),
            instead=[[call("reminder_set", when=like("in 30 minutes", "30|half"))]],
        ),
        cannot("Lock the front door.", "I can't lock doors."),
        Turn(
            "See when the window cleaner is due and make a note of it.",
            "chain",
            call("list_appointments"),
            call("note_add", text=like("Window cleaner: Thursday 15:00", "Thursday")),
        ),
        remark("Time flies when it's busy.", "It really does."),
    ],
]

HALF = Half(
    CONVERSATIONS,
    make_tools,
    reading=frozenset(
        ["find_orders", "check_stock", "get_customer", "sales_report", "list_appointments"]
    ),
    irreversible=frozenset(["refund_order"]),
)
