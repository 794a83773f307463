import pytest

from meanwhile.engines.local.pronunciation import pronounceable


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("That costs $12.75.", "That costs 12 dollars and 75 cents."),
        ("$1, $0.01, £3.00 or €1,250", "1 dollar, 1 cent, 3 pounds or 1,250 euros"),
        ("$2.5 million, -$4", "2.5 million dollars, minus 4 dollars"),
        ("$5-$10", "5 dollars to 10 dollars"),
        ("It is -0.5°C, or 1 °F", "It is minus 0.5 degrees Celsius, or 1 degree Fahrenheit"),
        ("At 9:45.", "At 9 45."),
        ("12:05 PM", "12 oh 5 PM"),
        ("9:00 a.m. or 09:00 or 17:00", "9 A-M or 9 o'clock or 17 hundred"),
        ("2026-12-03", "December 3rd, 20 26"),
        ("May 1, 1905 or in 2005", "May 1st, 19 oh 5 or in 2005"),
        ("1984 files", "1984 files"),
        ("3-5 days", "3 to 5 days"),
        ("Call 555-0134", "Call 5 5 5, 0 1 3 4"),
        ("9 - 4 / 2 < 2^3", "9 minus 4 divided by 2 less than 2 to the power of 3"),
        ("4 * 5", "4 times 5"),
        ("1e-5", "1 times 10 to the power of minus 5"),
        ("1/2 cup", "one half cup"),
        ("5 km/h for 1 km", "5 kilometres per hour for 1 kilometre"),
        ("5 minutes", "5 minutes"),
        ("Python 3.11.7", "Python 3 point 11 point 7"),
        ("Dr. Lee", "Doctor Lee"),
        ("back_up in ~/my_files", "back up in home /my files"),
        ("COVID-19 is well-known", "COVID-19 is well-known"),
        ("[[hello]]", "hello"),
        ("25-12-1990 or 12/25/1990", "December 25th, 19 90 or December 25th, 19 90"),
        ("31.01.2005", "January 31st, 2005"),
        ("3/5/2021", "3, 5, 20 21"),
        ("on 4 July 1976", "on 4th of July 19 76"),
        ("World War II, World War I began, WWII", "World War 2, World War 1 began, World War 2"),
        ("Henry VIII and Elizabeth I of England", "Henry the 8th and Elizabeth the 1st of England"),
        ("Louis XIV's court", "Louis the 14th's court"),
        ("Rocky IV, Part V, Super Bowl LVIII", "Rocky 4, Part 5, Super Bowl 58"),
        ("The IV drip, size XL, Malcolm X", "The IV drip, size XL, Malcolm X"),
        ("Tell John I called about the book I lost", "Tell John I called about the book I lost"),
        ("v2.10 and version 1.12.0", "version 2 point 10 and version 1 point 12 point 0"),
        ("The gate code is 4711.", "The gate code is 4 7 1 1."),
        ("12-34-56", "1 2, 3 4, 5 6"),
        ("Flight LH2490, booking X7K9P2", "Flight L H 2 4 9 0, booking X 7 K 9 P 2"),
        ("Commit 4f2a", "Commit 4 F 2 eigh"),
        ("MP3, 1080p, the 1990s", "MP3, 1080p, the 1990s"),
    ],
)
def test_values_are_put_as_people_say_them(written, spoken):
    assert pronounceable(written) == spoken
