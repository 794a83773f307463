"""Values are made at random and said in several ways. Each is read rightly, or asked about.

The expected moments come from plain loops over the calendar, which share nothing with the readers.
"""

import calendar
import itertools
import random
from datetime import date, datetime, time, timedelta
from fractions import Fraction

import pytest

from meanwhile.spoken import When
from meanwhile.spoken.durations import read_duration
from meanwhile.spoken.numbers import NUMBER_WORDS, ORDINAL_WORDS, read_number
from meanwhile.spoken.saying import MONTHS, WEEKDAYS
from tests.support.time_zones import LONDON, local_zone

CASES = 600
DAY = timedelta(days=1)
WORDS = {value: word for word, value in NUMBER_WORDS.items()}
ORDINALS = {value: word for word, value in ORDINAL_WORDS.items()}
ASKED = "asked"


def spelled(n, joint=" "):
    for size, name in ((10**6, "million"), (1000, "thousand"), (100, "hundred")):
        if n >= size:
            rest = (
                f"{joint if n % size < 100 else ' '}{spelled(n % size, joint)}" if n % size else ""
            )
            return f"{spelled(n // size, joint)} {name}{rest}"
    return WORDS.get(n) or f"{WORDS[n - n % 10]}-{WORDS[n % 10]}"


def count(dice, n):
    return dice.choice([str(n), spelled(n)])


def a_number(dice):
    n, small = dice.randrange(10 ** dice.randint(1, 8)), dice.randint(1, 99)
    scale, size = dice.choice([("thousand", 1000), ("million", 10**6), ("dozen", 12)])
    part, sign, share = dice.choice(
        [
            ("a half", "½", "1/2"),
            ("a quarter", "¼", "1/4"),
            ("three quarters", "¾", "3/4"),
            ("two thirds", "⅔", "2/3"),
        ]
    )
    mixed = small + Fraction(share)
    digits = " ".join(WORDS[int(each)] for each in f"{small:02}")
    value, ways = dice.choice(
        [
            (n, [str(n), f"{n:,}", spelled(n), spelled(n, " and "), spelled(n).replace("-", " ")]),
            (-small, [f"-{small}", f"minus {spelled(small)}", f"negative {small}"]),
            (mixed, [f"{small}{sign}", f"{small} {share}", f"{count(dice, small)} and {part}"]),
            (mixed * size, [f"{spelled(small)} {scale} and {part}", f"{small}{sign} {scale}"]),
            (n + Fraction(small, 100), [f"{n}.{small:02}", f"{spelled(n)} point {digits}"]),
        ]
    )
    return [(words, float(value)) for words in ways], read_number


def a_duration(dice):
    big, little, size = dice.choice([("hour", "minute", 60), ("minute", "second", 1)])
    n, m = dice.randint(1, 23), dice.choice([30, 15, dice.randint(1, 59)])
    first, second = f"{count(dice, n)} {big}{'s' * (n > 1)}", f"{count(dice, m)} {little}s"
    ways = [f"{first} and {second}", f"{first}, {second}", f"{first} {count(dice, m)}"]
    ways += [f"{n}{big[0]}{m}{little[0]}", f"{count(dice, n * 60 + m)} {little}s"]
    if part := {30: "a half", 15: "a quarter"}.get(m):
        ways += [f"{first} and {part}", f"{count(dice, n)} and {part} {big}s"]
    return [(words, timedelta(seconds=(n * 60 + m) * size)) for words in ways], read_duration


def clock(dice, at):
    """With words that tell AM from PM."""
    hour, minute, is_pm = at.hour % 12 or 12, at.minute, at.hour >= 12
    part = "in the " + ("morning", "afternoon", "evening")[is_pm + (at.hour >= 17)]
    half = dice.choice([("am", "pm")[is_pm], ("A.M.", "P.M.")[is_pm], part])
    ways = [f"{hour}:{minute:02}", f"{hour}.{minute:02}"]
    if minute:
        ways += [f"{spelled(hour)} {'oh ' * (minute < 10)}{spelled(minute)}", f"{hour}{minute:02}"]
    else:
        ways += [count(dice, hour), f"{count(dice, hour)} o'clock"]
    if past := {10: "ten", 15: "quarter", 30: "half"}.get(minute):
        ways.append(f"{past} past {count(dice, hour)}")
    if hour != 11 and (to := {45: "a quarter", 50: "ten"}.get(minute)):
        ways.append(f"{to} to {count(dice, hour % 12 + 1)}")
    return dice.choice([*(f"{way} {half}" for way in ways), f"{at:%H:%M}"])


def nth(dice, n):
    figures = f"{n}{'th' if 10 < n < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(n % 10, 'th')}"
    return dice.choice([figures, ORDINALS.get(n) or f"{WORDS[n - n % 10]}-{ORDINALS[n % 10]}"])


def dated(dice, day):
    month, number = MONTHS[day.month - 1], nth(dice, day.day)
    ways = [f"{month} {number}", f"the {number} of {month}", f"{month} {day.day}", str(day)]
    return dice.choice([*ways, f"{WEEKDAYS[day.weekday()]}, {ways[0]}", f"{ways[0]}, {day.year}"])


def a_time(dice):
    return time(dice.randint(5, 22), dice.choice([0, 0, 5, 10, 15, 30, 45, 50, dice.randrange(60)]))


def a_now(dice):
    return datetime(2030, 1, 1) + timedelta(minutes=dice.randrange(3 * 365 * 1440))


def reader(now, most):
    def read(words):
        when, moments, after = When.read(words), [], now
        if when.question(now):
            return ASKED
        while len(moments) < most and (after := when.following(now, after)):
            moments.append(after)
        return moments

    return read


def a_moment(dice):
    now, at, ahead = a_now(dice), a_time(dice), dice.choice([1, 2, 5, dice.randint(1, 300)])
    day = now.date() + ahead * DAY
    days = [f"on {dated(dice, day)}", f"in {count(dice, ahead)} days"]
    days += {1: ["tomorrow"], 2: ["the day after tomorrow"]}.get(ahead, [])
    days += [f"on {WEEKDAYS[day.weekday()]}"] * (ahead < 7)
    days += [f"on the {nth(dice, day.day)}"] * (ahead < 28)
    ways = [" ".join(dice.sample([each, f"at {clock(dice, at)}"], 2)) for each in days]
    return [(words, [datetime.combine(day, at)]) for words in ways], reader(now, 2)


def a_rule(dice):
    one, two = dice.sample(range(7), 2)
    a, b, n, place = WEEKDAYS[one], WEEKDAYS[two], dice.randint(1, 28), dice.randint(1, 4)
    return dice.choice(
        [
            (["every day", "daily", "each day"], lambda day: True),
            (["every weekday", "on weekdays", "Monday to Friday"], lambda day: day.weekday() < 5),
            ([f"every {a}", f"on {a}s", f"weekly on {a}"], lambda day: day.weekday() == one),
            (
                [f"every {a} and {b}", f"on {a}s and {b}s", f"twice a week on {a} and {b}"],
                lambda day: day.weekday() in (one, two),
            ),
            (
                [f"every day except {a}", f"daily but not on {a}s", f"every day apart from {a}"],
                lambda day: day.weekday() != one,
            ),
            (
                [f"on the {nth(dice, n)} of every month", f"monthly on the {nth(dice, n)}"],
                lambda day: day.day == n,
            ),
            (
                [f"on the {nth(dice, place)} {a} of {each} month" for each in ("the", "each")],
                lambda day: day.weekday() == one and (day.day + 6) // 7 == place,
            ),
            (
                ["on the last day of every month", "at the end of each month"],
                lambda day: day.day == calendar.monthrange(day.year, day.month)[1],
            ),
        ]
    )


def a_repeat(dice):
    now, (rules, fits) = a_now(dice), a_rule(dice)
    times = sorted({a_time(dice) for _ in range(dice.choice([1, 1, 2, 3]))})
    start, end = now.date() + dice.randint(1, 20) * DAY, now.date() + dice.randint(60, 90) * DAY
    has_start, n = dice.random() < 0.3, dice.randint(2, 9)
    days = (
        day
        for ahead in range(400)
        if fits(day := (start if has_start else now.date()) + ahead * DAY)
    )
    moments = [at for day in days for each in times if (at := datetime.combine(day, each)) > now]
    ending, moments = dice.choice(
        [
            ("", moments),
            (f"{count(dice, n)} times", moments[:n]),
            (f"until {dated(dice, end)}", [each for each in moments if each.date() <= end]),
            (
                f"for {count(dice, n + 4)} weeks",
                [each for each in moments if each < moments[0] + (n + 4) * 7 * DAY],
            ),
        ]
    )
    ways = []
    for rule in rules:
        clocks = "at " + " and ".join(clock(dice, each) for each in times)
        starting = f"{dice.choice(['starting', 'starting on', 'from'])} {dated(dice, start)}"
        parts = [*dice.sample([rule, clocks], 2), starting * has_start, ending]
        ways.append((", ".join(filter(None, parts)), moments[:12]))
    return ways, reader(now, 12)


def outcomes(make):
    dice = random.Random(make.__name__)
    with local_zone(LONDON):
        for _ in range(CASES // 3 if make is a_repeat else CASES):
            ways, read = make(dice)
            for words, meant in ways:
                try:
                    yield words, meant, read(words)
                except ValueError:
                    yield words, meant, ASKED


@pytest.mark.parametrize("make", [a_number, a_duration, a_moment, a_repeat])
def test_ordinary_forms_are_right_and_seldom_need_a_question(make):
    found = list(outcomes(make))
    assert [words for words, meant, got in found if got not in (meant, ASKED)] == []
    asked = [words for words, _, got in found if got == ASKED]
    print(f"{make.__name__}: {len(asked)} of {len(found)} asked")
    assert len(asked) <= 0.05 * len(found)


def a_contradiction(dice):
    now = a_now(dice)
    day, other = (now.date() + ahead * DAY for ahead in dice.sample(range(2, 7), 2))
    date_words, weekday = f"{MONTHS[day.month - 1]} {day.day}", WEEKDAYS[other.weekday()]
    ways = [
        f"{weekday} the {nth(dice, day.day)}",
        f"{weekday}, {date_words}",
        f"tomorrow, {weekday}",
    ]
    ways += [f"in {(other - now.date()).days} days on {date_words}", f"{date_words} or {weekday}"]
    ways = [f"{way} at {clock(dice, a_time(dice))}" for way in ways]
    return [(words, ASKED) for words in [*ways, f"{weekday} at {dice.randint(6, 9)}"]], reader(
        now, 1
    )


def test_a_contradiction_or_an_open_hour_always_gets_a_question():
    assert [words for words, _, got in outcomes(a_contradiction) if got != ASKED] == []


PIECES = (
    "every|every day|every other|every 2 hours|except|until|starting|and|for 3 days|4 times"
    "|twice a day|Sunday|Mondays|tomorrow|next week|this month|next year|May|the 31st|February 29"
    "|the last|of the month|the fifth Friday|the end|at 8|at 9 pm|midnight|night|in 2 weeks"
    "|the day before|once|2031|weekend"
)


def test_any_mix_of_time_words_is_read_or_asked_about_and_never_crashes():
    dice, now, read = random.Random(0), datetime(2030, 4, 10, 15).astimezone(), 0
    for size in itertools.islice(itertools.cycle([2, 3, 4]), 4000):
        try:
            when = When.read(" ".join(dice.choices(PIECES.split("|"), k=size)))
        except ValueError:
            continue
        if not when.question(now):
            read += 1
            assert when.described(now, date(2030, 4, 10))
    assert read > 200
