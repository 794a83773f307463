"""The held-out half's plugins, which have no phrases. Do not read this while tuning."""

# A plugin's author would name a parameter `id`, and each tool counts towards complexity.
# ruff: noqa: A001, A002, C901

from typing import Annotated, Literal

from meanwhile import MeanwhileError, RunContext, Tools

MAIL = {
    41: ("Dana Whitfield", "Lunch on Friday?", "Are you free at one on Friday? I'd try Osteria."),
    42: ("Northgate Water", "Your bill is ready", "Your bill of 86 dollars is due on June 3."),
    43: ("Bookbarn", "Your order has shipped", "It is on its way. Tracking number: 77310."),
    44: ("Gadget Weekly", "Ten deals you can't miss", "This week's deals on headphones."),
}
PARCELS = {
    "77310": "Parcel 77310 is at the Denver depot, and should arrive on Thursday.",
    "55821": "Parcel 55821 was not delivered: the gate was locked.",
}


def make_tools():
    """The tools, over a household in its first state."""
    tools = Tools()
    lights = {"kitchen": 100, "living room": 0, "bedroom": 0, "hallway": 60, "garage": 100}
    heating = {"current": 18, "target": 19}
    inbox = dict(MAIL)
    expenses = {
        7: {"id": 7, "what": "Train ticket", "amount": 48.0, "category": "travel"},
        8: {"id": 8, "what": "Team lunch", "amount": 112.5, "category": "food"},
        9: {"id": 9, "what": "Parking", "amount": 14.0, "category": "travel"},
    }

    def find_message(id):
        if id not in inbox:
            raise MeanwhileError(f"No message {id} in the inbox.")
        return inbox[id]

    @tools.action("Show which lights are on", read_only=True)
    async def lights_status() -> dict:
        return {room: f"on, {level}%" if level else "off" for room, level in lights.items()}

    @tools.action("Switch or dim a room's lights")
    async def lights_set(
        room: str, brightness: Annotated[int, "0 is off, 100 is full"], ctx: RunContext
    ) -> str:
        room = room.lower().replace("_", " ").removeprefix("the ")
        if room not in lights:
            raise MeanwhileError(f"There are no lights in the {room}.")
        ctx.undo_with(lights_set, {"room": room, "brightness": lights[room]})
        lights[room] = brightness
        return f"The {room} lights are {f'at {brightness} percent' if brightness else 'off'}."

    @tools.action("Read the thermostat")
    async def thermostat_get() -> dict:
        return dict(heating)

    @tools.action("Set the heating, in Celsius")
    async def thermostat_set(degrees: float, ctx: RunContext) -> str:
        ctx.undo_with(thermostat_set, {"degrees": heating["target"]})
        heating["target"] = degrees
        return f"Heating set to {degrees:g} degrees."

    @tools.action("Lock a door")
    async def door_lock(door: Literal["front", "back"]) -> str:
        if door == "back":
            raise MeanwhileError("The back door did not lock: its battery is flat.")
        return "The front door is locked."

    @tools.action("List or search the inbox", read_only=True)
    async def mail_search(query: str = "") -> list:
        words = [word[:5] for word in query.lower().split() if len(word) > 2]
        found = [id for id in inbox if any(word in " ".join(inbox[id]).lower() for word in words)]
        return [{"id": id, "from": inbox[id][0], "subject": inbox[id][1]} for id in found or inbox]

    @tools.action("Read an email", read_only=True)
    async def mail_read(id: int) -> str:
        sender, _, body = find_message(id)
        return f"{sender} writes: {body}"

    @tools.action("Reply to an email", destructive=True)
    async def mail_reply(id: int, text: str) -> str:
        return f"Reply sent to {find_message(id)[0]}."

    @tools.action("Archive an email")
    async def mail_archive(id: int, ctx: RunContext) -> str:
        subject = find_message(id)[1]
        del inbox[id]
        ctx.undo_with(mail_unarchive, {"id": id})
        return f"Archived: {subject}"

    @tools.action("Move an archived email back to the inbox")
    async def mail_unarchive(id: int) -> str:
        if id not in MAIL:
            raise MeanwhileError(f"No message {id} in the archive.")
        inbox[id] = MAIL[id]
        return "It is back in the inbox."

    @tools.action("Track a parcel", read_only=True)
    async def parcel_track(tracking_number: str) -> str:
        if (number := tracking_number.replace(" ", "")) not in PARCELS:
            raise MeanwhileError(f"The carrier does not know {tracking_number}.")
        return PARCELS[number]

    @tools.action("List this month's expenses")
    async def expense_list(category: Literal["all", "travel", "food", "office"] = "all") -> list:
        return [dict(each) for each in expenses.values() if category in ("all", each["category"])]

    @tools.action("Log an expense")
    async def expense_add(
        what: str,
        amount: float,
        ctx: RunContext,
        category: Literal["travel", "food", "office"] = "office",
    ) -> str:
        id = max(expenses, default=0) + 1
        expenses[id] = {"id": id, "what": what, "amount": amount, "category": category}
        ctx.undo_with(expense_delete, {"id": id})
        return f"Logged expense {id}: {what}, {amount:g} dollars."

    @tools.action("Delete an expense", destructive=True)
    async def expense_delete(id: int) -> dict:
        if id not in expenses:
            raise MeanwhileError(f"There is no expense {id}.")
        return {"deleted": expenses.pop(id)["what"]}

    return tools
