"""More plugins to tune on: an office's chat, rooms, expenses and servers. Names are mixed."""

# Plugin authors do name an argument `id`, and each tool counts towards complexity.
# ruff: noqa: A002, C901

from itertools import count
from typing import Annotated, Literal

from meanwhile import MeanwhileError, RunContext, Tools

PEOPLE = {
    "Dana Whitfield": ("Marketing", 214),
    "Felix Novak": ("Design", 230),
    "Ingrid Olsen": ("Finance", 305),
    "Ravi Menon": ("Operations", 418),
}
UNREAD = {
    "Dana Whitfield": "Could you send me the slides for the launch?",
    "Felix Novak": "Lunch at the noodle place today?",
    "Ingrid Olsen": "Your hotel claim has no receipt.",
}
SEATS = {"Birch": 4, "Cedar": 8, "Maple": 14}
EXPENSES = {
    201: ("Hotel in Lyon", 240, "submitted"),
    202: ("Train to Lyon", 86, "draft"),
    203: ("Client dinner", 132, "draft"),
    204: ("Headphones", 59, "draft"),
}
SERVICES = {
    "website": ("healthy", "4.2", ""),
    "checkout": ("degraded", "2.8", "timeouts since the last deployment"),
    "mailer": ("down", "1.5", "out of memory"),
}


def make_tools():
    """The tools, over an office in its first state."""
    tools = Tools()
    bookings = {
        71: ("Cedar", "Monday 09:30", "Team standup"),
        74: ("Birch", "Wednesday 14:00", "Interview"),
    }
    expenses = {
        number: {"id": number, "description": what, "euros": euros, "status": status}
        for number, (what, euros, status) in EXPENSES.items()
    }
    services = {
        name: {"service": name, "state": state, "version": version, "problem": problem}
        for name, (state, version, problem) in SERVICES.items()
    }
    booking_numbers, expense_numbers = count(75), count(205)

    def look_up(things, key, kind):
        words = set(str(key).lower().split())
        found = [each for each in things if words & set(str(each).lower().split())]
        if len(found) != 1:
            raise MeanwhileError(f"There is no {kind} {key}.")
        return found[0]

    @tools.action("Search the staff directory by name or team", read_only=True)
    async def search_contacts(query: str) -> list:
        words = set(query.lower().split())
        return [
            {"name": name, "team": team, "extension": extension}
            for name, (team, extension) in PEOPLE.items()
            if words & set(f"{name} {team}".lower().split())
        ]

    @tools.action("Get unread chat messages", read_only=True)
    async def get_unread() -> list:
        return [{"from": name, "text": text} for name, text in UNREAD.items()]

    @tools.action("Send a chat message to a colleague")
    async def message_send(to: Annotated[str, "The colleague's name"], text: str) -> str:
        return f"Message sent to {look_up(PEOPLE, to, 'colleague')}."

    @tools.action("Set my chat status", idempotent=True)
    async def set_presence(status: Literal["available", "busy", "away"]) -> str:
        return f"You now show as {status}."

    @tools.action("List the meeting rooms that are free at a time", read_only=True)
    async def rooms_available(when: str = "now", people: int = 1) -> list:
        return [{"room": room, "seats": seats} for room, seats in SEATS.items() if seats >= people]

    @tools.action("Book a meeting room")
    async def book_room(room: str, when: str, ctx: RunContext, title: str = "Meeting") -> str:
        room = look_up(SEATS, room, "room")
        bookings[number := next(booking_numbers)] = room, when, title
        ctx.undo_with(booking_cancel, {"booking_id": number})
        return f"{room} is yours for {when}. That is booking {number}."

    @tools.action("My room bookings", read_only=True)
    async def my_bookings() -> list:
        return [
            {"booking_id": number, "room": room, "when": when, "title": title}
            for number, (room, when, title) in bookings.items()
        ]

    @tools.action("Cancel a room booking")
    async def booking_cancel(booking_id: int) -> str:
        room, when, _ = bookings.pop(look_up(bookings, booking_id, "booking"))
        return f"Released {room} for {when}."

    @tools.action("Add a draft expense", undoable=True)
    async def expense_create(
        description: str, amount: Annotated[float, "In euros"], ctx: RunContext
    ) -> str:
        new = next(expense_numbers)
        expenses[new] = {"id": new, "description": description, "euros": amount, "status": "draft"}
        ctx.undo_with(expense_delete, {"id": new})
        return f"Saved expense {new}: {description}, {amount:g} euros."

    @tools.action("List my expenses", read_only=True)
    async def list_expenses(status: Literal["all", "draft", "submitted"] = "all") -> list:
        return [each for each in expenses.values() if status in ("all", each["status"])]

    @tools.action("Submit an expense for approval")
    async def expense_submit(id: int) -> dict:
        expenses[look_up(expenses, id, "expense")]["status"] = "submitted"
        return expenses[id]

    @tools.action("Delete an expense", destructive=True)
    async def expense_delete(id: int) -> str:
        return f"Deleted {expenses.pop(look_up(expenses, id, 'expense'))['description']}."

    @tools.action("Health of the production services", read_only=True)
    async def get_health(service: Annotated[str, "Leave empty for all"] = "") -> list:
        is_all = service.lower() in ("", "all")
        return [*services.values()] if is_all else [services[look_up(services, service, "service")]]

    @tools.action("Restart a service")
    async def restart(service: str) -> str:
        return f"Restarting {look_up(services, service, 'service')}. It takes about a minute."

    @tools.action("Roll a service back to its previous version", destructive=True)
    async def deploy_rollback(service: str) -> dict:
        found = services[look_up(services, service, "service")]
        found.update(state="healthy", version=f"{float(found['version']) - 0.1:.1f}", problem="")
        return found

    return tools
