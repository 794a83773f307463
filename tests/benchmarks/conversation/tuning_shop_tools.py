"""More plugins to tune on: a small shop's orders, stock and diary. Each name starts with a verb."""

# Each tool counts towards complexity.
# ruff: noqa: C901

from itertools import count
from typing import Annotated, Literal

from meanwhile import MeanwhileError, RunContext, Tools

ORDERS = {
    1041: ("Helen Brandt", "oak shelf", "paid"),
    1042: ("Omar Haddad", "desk lamp", "shipped"),
    1047: ("Helen Brandt", "wool rug", "paid"),
    1050: ("Yuki Sato", "coat rack", "unpaid"),
}
PHONES = {"Helen Brandt": "555-0142", "Omar Haddad": "555-0177", "Yuki Sato": "555-0119"}


def make_tools():
    """The tools, over a shop in its first state."""
    tools = Tools()
    orders = {
        number: {"order_id": number, "customer": who, "item": item, "status": status}
        for number, (who, item, status) in ORDERS.items()
    }
    stock = {"oak shelf": 3, "desk lamp": 0, "wool rug": 12, "coat rack": 5}
    diary = {"m1": ("Accountant", "Tuesday 10:00"), "m2": ("Window cleaner", "Thursday 15:00")}
    numbers = count(3)

    def look_up(things, key, kind):
        start = str(key).lower().rstrip("s")[:4]
        found = [each for each in things if start in str(each).lower()]
        if len(found) != 1:
            raise MeanwhileError(f"I found no {kind} {key}.")
        return found[0]

    @tools.action("Find orders by customer or item", read_only=True)
    async def find_orders(query: str) -> list:
        words = [word.rstrip("s") for word in query.lower().split() if word != "order"]
        return [o for o in orders.values() if any(w in str([*o.values()]).lower() for w in words)]

    @tools.action("Mark an order as shipped")
    async def ship_order(order_id: int, express: bool = False) -> str:
        orders[look_up(orders, order_id, "order")]["status"] = "shipped"
        return f"Order {order_id} is on its way{' by express' * express}."

    @tools.action("Refund an order", destructive=True)
    async def refund_order(order_id: int) -> str:
        orders[look_up(orders, order_id, "order")]["status"] = "refunded"
        return f"Refunded order {order_id}."

    @tools.action("Say how many of a product are in stock", read_only=True)
    async def check_stock(product: str) -> str:
        found = look_up(stock, product, "product")
        return f"{found.capitalize()}: {stock[found]} in stock."

    @tools.action("Order more of a product from the supplier")
    async def restock(product: str, quantity: int) -> str:
        return f"Ordered {quantity} of {look_up(stock, product, 'product')} from the supplier."

    @tools.action("Change a product's price", idempotent=True)
    async def set_price(product: str, price: float) -> str:
        return f"The {look_up(stock, product, 'product')} now costs {price:g} euros."

    @tools.action("Get a customer's phone number", read_only=True)
    async def get_customer(name: str) -> dict:
        found = look_up(PHONES, name, "customer")
        return {"name": found, "phone": PHONES[found]}

    @tools.action("Send a text message")
    async def send_sms(phone: Annotated[str, "A phone number"], message: str) -> str:
        if phone not in PHONES.values():
            raise MeanwhileError(f"{phone} is not a phone number.")
        return f"Sent to {phone}."

    @tools.action("Report the sales of a period", read_only=True)
    async def sales_report(period: Literal["today", "week", "month"] = "today") -> dict:
        days = {"today": 1, "week": 6, "month": 25}[period]
        return {"period": period, "orders": 4 * days, "euros": 310 * days}

    @tools.action("List the coming appointments", read_only=True)
    async def list_appointments() -> list:
        return [{"id": key, "title": title, "when": when} for key, (title, when) in diary.items()]

    @tools.action("Put an appointment in the diary")
    async def add_appointment(title: str, when: str, ctx: RunContext) -> str:
        diary[key := f"m{next(numbers)}"] = title, when
        ctx.undo_with(cancel_appointment, {"appointment_id": key})
        return f"Booked {title} for {when}, as {key}."

    @tools.action("Move an appointment to another time")
    async def move_appointment(appointment_id: str, when: str) -> str:
        title, _ = diary[look_up(diary, appointment_id, "appointment")]
        diary[appointment_id] = title, when
        return f"Moved {title} to {when}."

    @tools.action("Cancel an appointment")
    async def cancel_appointment(appointment_id: str) -> str:
        return f"Cancelled {diary.pop(look_up(diary, appointment_id, 'appointment'))[0]}."

    @tools.action("Switch the shop's sign", idempotent=True)
    async def set_sign(state: Literal["open", "closed", "back soon"]) -> str:
        return f"The sign says {state}."

    return tools
