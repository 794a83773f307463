"""What people say about time and numbers, and the call that it makes with no model."""

import pytest

from tests.plugins.test_builtin_phrases import BOOK

CALLS = """
Set a timer for an hour and a half. | timer_start | duration=an hour and a half
Could you start a 10-minute timer, please? | timer_start | duration=10-minute
Set a pasta timer for nine minutes | timer_start | name=pasta | duration=nine minutes
Set a five minute egg timer | timer_start | duration=five minute | name=egg
Set a timer for 20 minutes for the rice | timer_start | duration=20 minutes | name=the rice
Timer, 90 seconds | timer_start | duration=90 seconds
Start a countdown for 30 seconds | timer_start | duration=30 seconds
Set a timer | timer_start
How long is left on the pasta timer? | timer_status | name=pasta
How much time have I got left? | timer_status
Stop the timer | timer_cancel
Cancel my ten minute timer | timer_cancel | name=ten minute
Cancel all my timers | timer_cancel | name=all
Pause the timer | timer_pause
Resume the tea timer | timer_resume | name=tea
Add five more minutes to the timer | timer_add_time | duration=five more minutes
Take a minute off the egg timer | timer_take_off_time | duration=a minute | name=egg
Remove a minute from the egg timer | timer_take_off_time | duration=a minute | name=egg
Remind me to call Mum tomorrow at 8.30 | reminder_set | text=call Mum | when=tomorrow at 8.30
Remind me at ten to six to go to the shop | reminder_set | when=at ten to six | text=go to the shop
Remind me to turn the heating on at 7 | reminder_set | text=turn the heating on | when=at 7
Remind me to go for lunch at one | reminder_set | text=go for lunch | when=at one
Every Monday, remind me about the bins | reminder_set | when=Every Monday | text=the bins
Don't let me forget to pay rent on the 1st | reminder_set | text=pay rent | when=on the 1st
Remind me to water the plants | reminder_set | text=water the plants
Set a reminder for noon | reminder_set | when=noon
Wake me up at half six | reminder_alarm | when=at half six
Set an alarm for 7 a.m. every weekday. | reminder_alarm | when=7 a.m. every weekday
Set an alarm for quarter to nine | reminder_alarm | when=quarter to nine
Set an alarm for ten to seven | reminder_alarm | when=ten to seven
Set an alarm | reminder_alarm
Set a reminder for ten to seven | reminder_set | when=ten to seven
Snooze | reminder_alarm | when=in 9 minutes
What reminders do I have tomorrow? | reminder_list | kind=reminder | day=tomorrow
When's my next alarm? | reminder_list | kind=alarm
Delete the reminder about the dentist | reminder_cancel | kind=reminder | which=the dentist
Turn off my 7 am alarm | reminder_cancel | kind=alarm | which=7 am
Remove all of my alarms | reminder_cancel | kind=alarm | which=all
What time is it? | clock_time
Do you know what the time is? | clock_time
What's the time in New York right now? | clock_time | place=New York
What's today's date? | clock_date
What day is the 4th of July? | clock_date | day=the 4th of July
What time will it be in three hours? | clock_date | day=in three hours
How many days until Christmas? | clock_until | when=Christmas
What time is 3 pm in Tokyo? | clock_convert | time=3 pm | to_place=Tokyo
What's 9 am Pacific time in Rome? | clock_convert | time=9 am | from_place=Pacific | to_place=Rome
What is eighteen times twenty four? | calculator_evaluate | expression=eighteen times twenty four
What's 15% of 80? | calculator_evaluate | expression=15% of 80
Work out 12 * (3 + 4) | calculator_evaluate | expression=12 * (3 + 4)
What's 5 miles in km? | calculator_convert | amount=5 | unit=miles | to_unit=km
How many ounces are in a pound? | calculator_convert | amount=1 | unit=pound | to_unit=ounces
Convert 70°F to Celsius | calculator_convert | amount=70 | unit=°F | to_unit=Celsius
"""
OTHERS = """
Don't set a timer for ten minutes
Don't wake me up at seven
Set the table for ten minutes
Who invented the egg timer?
I set an alarm yesterday
Tell me about the history of the alarm clock
Set the thermostat to 20
What time is the match in London?
What time does the bank close?
When is the next train?
What day is the concert?
How long until the oven is hot?
What is the New York Times?
What's the capital of France?
What is 5 in binary?
How many calories are in an apple?
How many people are in a football team?
Convert this file to PDF
Calculate the route to Leeds
Time flies
Remind me of the capital of France
Remind me about the rules of chess
Turn off the smoke alarm
Wake me up before you go
I have to get up at six
Add five minutes
How much longer?
Is there a fire alarm?
"""
FAMILIES = ("timer_", "reminder_", "clock_", "calculator_")


@pytest.mark.parametrize("row", CALLS.strip().splitlines())
def test_a_sentence_makes_its_call(row):
    sentence, name, *arguments = row.split(" | ")
    match = BOOK.match(sentence)
    assert match is not None
    assert (match.name, {f"{key}={value}" for key, value in match.arguments.items()}) == (
        name,
        set(arguments),
    )


@pytest.mark.parametrize("sentence", OTHERS.strip().splitlines())
def test_other_talk_is_left_alone(sentence):
    match = BOOK.match(sentence)
    assert match is None or not match.name.startswith(FAMILIES)
