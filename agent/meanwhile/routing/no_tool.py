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
"""
_OTHER_SERVICES = """
turn on the lights|switch off the kitchen light|dim the lamp|make the lights blue|it's too dark
turn off the fan in ten minutes|switch the heating on in an hour|turn off the tv|start the vacuum
set the thermostat to twenty degrees|what's the temperature in the bedroom|lock the front door
open the garage|close the blinds|is the window open|activate the evening scene|preheat the oven
set the brightness to fifty percent|turn on the wifi|how much battery is left|take a photo
order a pizza|make me a coffee|I'd like a large tea with milk and sugar|buy more paper online
book a table for two|call a taxi|book a flight to Madrid|when is the next train|where is my parcel
how is the traffic|give me directions to the airport|find a restaurant near me|where am I
what time does the bank close|is the pharmacy open today|which shops have offers this week
what's on at the cinema|are there any festivals in town this weekend|what's on tv tonight
call my mother|send a message to John|text Anna that I'm late|check my email|reply to that email
post this on social media|what's Peter's phone number|add a new contact|do I have any messages
what's the news today|read me the headlines|who won the game last night|what's the football score
what's the price of gold|how is the stock market doing|what are Apple shares worth today
how many euros is a dollar|convert fifty pounds to yen|what's the exchange rate|check my balance
play some jazz|put on the radio|play a song by the Beatles|play my workout playlist|find a podcast
search the web for cheap hotels|look that up online|what's my horoscope|flip a coin|roll a dice
"""
TALK = tuple(re.split(r"[|\n]+", (_CHAT + _KNOWLEDGE).strip()))
OTHER_SERVICES = tuple(re.split(r"[|\n]+", _OTHER_SERVICES.strip()))
"""A plugin may offer these."""
