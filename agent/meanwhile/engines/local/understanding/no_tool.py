"""Things that people say which need no tool, or one that is not built in. Model-written.

A tool with many phrases is offered only for words that are nearer to those than to these.
"""

import re

_CHAT = """
hello|hi there|good morning|good night|goodbye|see you later|thanks a lot|that was great|sorry
how are you today|how is your day going|what's up|who are you|what's your name|who made you
are you a robot|do you have feelings|what do you think of me|do you like music|do you ever sleep
what's your favourite colour|where do you live|can you hear me|you're funny|that's wrong|really
I love you|I'm bored|I'm so tired today|I feel sad|I had a long day at work|my day was wonderful
I'm hungry|I can't sleep|I woke up late this morning|I went shopping yesterday|I got a new job
I had a great time at the party|I hate Mondays|I love sunny days|the rain is getting me down
my sister is coming to visit|I like this song|time flies|it's been a busy week|my dog is ill
yes|no|maybe|okay|hmm|wow|I see|why|what do you mean|tell me more|I don't know|never mind that
tell me a joke|tell me a story|sing me a song|say something nice|tell me a fun fact|let's chat
write a poem about the sea|give me some advice|what should I do with my life|let's play a game
what should I cook tonight|recommend a good book|suggest a film to watch|cheer me up
help me think of a name for my cat|give me ideas for a birthday present|what would you do
what happened today|tell me about your day|what's new|how was your weekend|any plans tonight
it was a good day|today was awful|what should I do today|what are the chances of that|surprise me
what is the meaning of life|will robots take over the world|what will the future be like
"""
_KNOWLEDGE = """
what is the capital of Peru|who wrote Moby Dick|who invented the telephone|who is the president
who is Taylor Swift married to|how old is Tom Hanks|when was Einstein born|how tall is that actor
when did the war end|what year did the Titanic sink|what happened on this day in history
when is the singer's birthday|what day did the Berlin wall fall|when was the clock invented
how tall is Mount Everest|how far away is the moon|how deep is the ocean|how big is Texas
how many people live in Japan|how many bones are in the body|how many players are on a team
what is the longest river|where is the Eiffel Tower|which countries border France|where is Kenya
what language do they speak in Brazil|tell me about the Romans|tell me about India|what's in London
what is the climate of the Sahara|how hot is the sun|what causes thunder|why does it snow
why do cats purr|how do planes fly|how does a computer work|explain gravity|what is a black hole
what does ambiguous mean|define democracy|what is the meaning of the word|what is a prime number
describe a giraffe|what does a volcano look like|what is a spreadsheet|give me a synonym for big
how do you spell necessary|how do you say thank you in French|translate this into Spanish
what is the difference between a frog and a toad|is a tomato a fruit|what do pandas eat
how long should I cook rice|how long does it take to fly to Rome|how long do elephants live
how do I make pancakes|give me a recipe for soup|what can I use instead of butter
how many calories are in a banana|is coffee bad for you|how much sleep do I need
how do I tie a tie|how can I remember names better|what is the best way to learn piano
list the planets|name three kinds of tree|give me a list of famous painters|who sang that song
what films has she been in|give me information about whales|what are the rules of chess
what is a leap year|why do we have time zones|how does a smoke alarm work|what is calculus
describe this object|tell me what a list is|what's the definition of time|what is a word for happy
give me the description of a phone|look up the word alarm|how would you describe a circle
what's the distance from Paris to Rome|what is the area of Spain|how old is the universe
when is the next election|when does the new film come out|what are the lottery results
what's her date of birth|where did he go to school|how much does a car cost|what's his net worth
"""
_SERVICES = {
    "Turn a light on or off": """
turn on the lights|switch off the kitchen light|dim the lamp|make the lights blue|it's too dark
""",
    "Set the thermostat": """
set the thermostat to twenty degrees|what's the temperature in the bedroom|turn the heating up
switch the heating on in an hour
""",
    "Control a device in the home": """
turn off the fan in ten minutes|turn off the tv|start the vacuum|lock the front door|open the garage
close the blinds|is the window open|activate the evening scene|preheat the oven
""",
    "Order a coffee": """
make me a coffee|a large flat white with one sugar|can I have a small latte with almond milk
I'd like a double espresso|get me a 10 ounce decaf with a splash of cream|brew a strong black coffee
an iced macchiato with an extra shot and no sweetener|I'll have a cappuccino|I want a big mocha
""",
    "Order food": """
order a pizza|get me a burger and fries|I want a curry delivered|order dinner from the Thai place
""",
    "Book a taxi": "call a taxi|get me a ride home|I need a cab to the station at six",
    "Book travel": "book a flight to Madrid|when is the next train|reserve a hotel for Friday",
    "Get directions": "how is the traffic|give me directions to the airport|where am I",
    "Find places nearby": """
find a restaurant near me|book a table for two|what time does the bank close|what's on at the cinema
is the pharmacy open today|which shops have offers this week|any festivals in town this weekend
""",
    "Make a phone call": "call my mother|ring the doctor|phone the office|what's Peter's number",
    "Send a message": """
send a message to John|text Maria that I'm on my way|tell Dad I'll be home at six|let Kim know
""",
    "Send or read email": "check my email|reply to that email|write an email to my manager",
    "Get the news": "what's the news today|read me the headlines|what's happening in the world",
    "Get sports scores": "who won the game last night|what's the football score",
    "Get a stock price": """
what's the price of gold|how is the stock market doing|what are Apple shares worth today
""",
    "Convert currency": "how many euros is a dollar|convert fifty pounds to yen|the exchange rate",
    "Play a song or an artist": """
play some jazz|put on the radio|play a song by the Beatles|play my workout playlist|find a podcast
put on some Adele|I want to listen to classical music
""",
    "Search the web": "search the web for cheap hotels|look that up online|google this for me",
    "Add an event to the calendar": """
put the dentist in my calendar for Tuesday at ten|schedule a meeting with Priya tomorrow at three
add Tom's birthday on the fifth of May|create an event for Saturday night|book a call for next week
I have a doctor's appointment on Monday, put it in|set up lunch with Ed on Friday|new calendar entry
mark June second as our anniversary|make a repeating event for yoga every Wednesday
block out Thursday afternoon|save the date for the wedding|set an appointment at noon
""",
    "Show upcoming events in the calendar": """
what's on my calendar tomorrow|do I have any meetings today|what does my week look like
when is my next appointment|am I free on Friday evening|what's my schedule for this morning
what have I got planned for the tenth|what time is my meeting with Ben|list this month's events
is there anything on between two and five|tell me about today's appointments|what are my plans
where is the event on Sunday|check my calendar|give me the details of that meeting|what's next
""",
    "Remove an event from the calendar": """
cancel my meeting with Lucy|delete tomorrow's appointment|clear my calendar for Friday
take the party off my schedule|remove the next event|erase all my appointments this week
call off Saturday's lunch with Max|wipe everything from my calendar|drop the three o'clock meeting
""",
    "Other things": """
set the brightness to fifty percent|turn on the wifi|how much battery is left|take a photo
buy more paper online|where is my parcel|what's on tv tonight|post this on social media
add a new contact|check my balance|what's my horoscope|flip a coin|roll a dice
""",
}


def _split(text: str) -> list[str]:
    return re.split(r"[|\n]+", text.strip())


TALK = _split(_CHAT + _KNOWLEDGE)
SERVICES = {purpose: _split(text) for purpose, text in _SERVICES.items()}
"""A plugin with much the same purpose takes these sentences for its own."""
