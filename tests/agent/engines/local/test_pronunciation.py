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
    ],
)
def test_values_are_put_as_people_say_them(written, spoken):
    assert pronounceable(written) == spoken
