"""What people say, and the call that it makes with no model. All the built-ins compete."""

from importlib import import_module
from pathlib import Path

import pytest

from meanwhile.tools.phrases.book import PhraseBook

PLUGINS = [
    import_module(f"plugins.{path.stem}")
    for path in sorted((Path(__file__).parents[2] / "plugins").glob("[a-z]*"))
]
SPECS = [tool.spec for plugin in PLUGINS for tool in plugin.tools]
BOOK = PhraseBook(SPECS)

CALLS = """
Make a note that the gate code is 4711. | note_add | text=the gate code is 4711
Take a note | note_add
Add this to my notes. | note_selection
Could you save the selected text as a note? | note_selection
Summarize this. | selection_read
What does this mean? | selection_read
Could you read me my notes? | note_list
Delete the note about the gate | note_delete | text=the gate
Add milk to my shopping list, please. | list_add | item=milk | list_name=shopping
put go to the bank on to do list | list_add | item=go to the bank | list_name=to-do
Stick batteries on the list | list_add | item=batteries
Add something to my packing list | list_add | list_name=packing
What's on my list? | list_read
What do we need to buy? | list_read | list_name=shopping
Take eggs off the grocery list | list_remove | item=eggs | list_name=grocery
Remove eggs from my list | list_remove | item=eggs
Cross off bread | list_tick | item=bread
What lists do I have? | list_names
Start a new list | list_create
Make a list called Holiday | list_create | list_name=Holiday
Remove everything from my shopping list | list_clear | list_name=shopping
Get rid of my old packing list | list_delete | list_name=old packing
Remember that I am vegetarian | memory_save | fact=I am vegetarian
What do you know about me? | memory_recall
Forget what I said about my dog | memory_forget | about=my dog
Forget everything about me | memory_clear
What's the weather like? | weather_now
How's the weather in New York at the moment? | weather_now | place=New York
Is it cold outside? | weather_now
What's the weather in Paris tomorrow? | weather_forecast | place=Paris | day=tomorrow
What's the weather for the weekend? | weather_forecast | day=weekend
Will it rain on Friday in Leeds? | weather_forecast | day=friday | place=Leeds
Do I need an umbrella this afternoon? | weather_forecast
What's on my clipboard? | clipboard_read
Copy Hello, World to the clipboard | clipboard_write | text=Hello, World
Pause the music | media_control | action=pause
Next song | media_control | action=next
Turn the volume up a bit | media_volume_change | change=up
Quieter, please | media_volume_change | change=down
Set the volume to forty percent | media_volume_set | level=40
Turn the volume down to 20% | media_volume_set | level=20
What's the volume? | media_volume_get
Find the file called budget | file_find | name=budget
Open my downloads folder | file_open | name=downloads
Run the file setup.sh | file_run | name=setup.sh
Open Firefox | open_app | name=firefox
Launch the Blender app | open_app | name=Blender
Go to the website example.com | open_link | url=example.com
Summarise the page at https://a.test/b?c=d | web_read | url=https://a.test/b?c=d
Run the tests and tell me when they finish. | command_run | name=tests
Run my deploy command | command_run | name=deploy
Run the shell command ls -la | command_shell | command=ls -la
Let me know when the download is done | download_wait
"""
OTHER_TALK = """
Open the garage door
Start the dishwasher
Launch the rocket
Run a bath
Play some jazz
Turn the lights down
Turn up the heating
Add this song to my playlist
Give me a list of French kings
What's the temperature in the oven?
What's the volume of a sphere?
Find a restaurant nearby
Read my email
Forget it
I hate rainy weather
Don't add milk to my shopping list
Remember that time we talked about Paris?
Remember that restaurant in Rome
Remember that I won?
Open the link on my clipboard
Open a new ticket
Open that file
Open it in the browser
Add another one for the login page
Add another one to the list
Add the ingredients to my shopping list
Add Bob to the mailing list
Show me the branch list
Remove it
Remove it from my list
Cross off the second one
Copy the hash of that commit to my clipboard
Copy the hash to the clipboard
Make a note that the build failed and then email Ann
Make a note that the build failed and open the ticket
Mark ticket 12 as done
Turn it up
Push it
Next
Skip it
It's too loud
Run the last command
Forget my last request
What's the weather in Paris and London?
What's the weather in Paris next Friday?
Will it rain next week?
What is - 5 + 3?
"""


@pytest.mark.parametrize("row", CALLS.strip().splitlines())
def test_a_sentence_makes_its_call(row):
    sentence, name, *arguments = row.split(" | ")
    match = BOOK.match(sentence)
    assert match
    assert match.name == name
    assert {f"{key}={value}" for key, value in match.arguments.items()} == set(arguments)


@pytest.mark.parametrize("sentence", OTHER_TALK.strip().splitlines())
def test_other_talk_matches_nothing(sentence):
    assert BOOK.match_all(sentence) == []


def test_a_reminder_is_not_taken_for_a_memory():
    match = BOOK.match("Remember to call Mum at five")
    assert match is None or match.name.startswith("reminder_")
