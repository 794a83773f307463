"""The time and the date on this computer."""

from datetime import datetime

from meanwhile import Tools

tools = Tools()


@tools.action("Get the current time", idempotent=True)
def clock_time() -> str:
    now = datetime.now()
    return f"It is {now.hour % 12 or 12}:{now:%M} {'AM' if now.hour < 12 else 'PM'}."


@tools.action("Get today's date and day of the week", idempotent=True)
def clock_date() -> str:
    today = datetime.now()
    return f"Today is {today:%A, %B} {today.day}, {today.year}."
