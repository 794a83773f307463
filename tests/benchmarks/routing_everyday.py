"""Requests in no particular words, for the built-in tools. Model-written and model-labelled.

The router was tuned on these. Each key is a pattern for the right tools; "" stands for no call.
"""

REQUESTS = {
    "timer_start": """
        I need a countdown going for the rice, twelve minutes|could you time three minutes
        get a timer going for a quarter of an hour|start counting down from 90 seconds
    """,
    "timer_status": """
        is the pasta timer nearly done|what's my timer at|how long have the eggs got left
    """,
    "timer_cancel": """
        ditch the timer|I'm finished with the laundry timer, you can drop it
    """,
    "timer_pause": """
        halt the timer for a moment|put a pause on the oven timer
    """,
    "timer_resume": """
        get the timer going again|let the timer carry on
    """,
    "timer_add_time": """
        tack five more minutes onto the timer|the timer needs another two minutes
    """,
    "timer_take_off_time": """
        shave a minute off the timer|drop the timer by thirty seconds
    """,
    "reminder_(set|alarm)": """
        I have to be out of bed by six tomorrow, set an alarm|make sure I'm awake at seven
        put an alarm on for quarter past five|I'd like to be reminded about the bins on Thursday
        at nine tonight I must take my pills, so remind me
        give me a heads up before the match on Sunday
        I need a reminder every Friday for my timesheet|can I have an alarm at 4:45
        notify me about the rent on the first of the month|schedule an alert for my flight tomorrow
        sound an alarm in two hours|send me a notification at noon about the parcel
    """,
    "reminder_list": """
        have I got anything set to wake me tomorrow|run through my reminders for this week
        which alarms are on at the moment|what was I supposed to be reminded of today
        confirm my alarm for the morning|are any reminders pending|let me see the alarms
        did I ask you to remind me about the vet|what time am I being woken up
    """,
    "reminder_cancel": """
        kill my seven o'clock alarm|take off the alarm for Saturday|erase the dentist reminder
        I won't need the wake up call tomorrow|wipe out every alarm I have
        deactivate the morning alarm
    """,
    "list_add": """
        we need eggs, put them on the shopping list|can bread go on the list
        my packing list should have sunscreen on it|shopping list add bananas
        insert rice in the grocery list
    """,
    "list_(read|names)": """
        let me hear the shopping list|is cheese on my list|did I put soap on the shopping list
        what's next on my to do list|recite my packing list|which lists have I saved
        I want to see my lists|what items does the grocery list contain
        anything on the chores list for today
    """,
    "list_(remove|tick)": """
        I already bought the milk so take it off|strike butter from the shopping list
        we no longer need rice on the list|cancel the eggs from my grocery list
        I've done the laundry, tick it off
    """,
    "list_(clear|delete)": """
        throw out my old packing list|cancel the party list|start the shopping list from scratch
    """,
    "list_create": """
        I want a fresh list for the camping trip|prepare a list for school supplies
        generate a blank list
    """,
    "note_add": """
        put in my notes that the gate code changed|keep a note, the plumber comes on Monday
    """,
    "note_list": """
        what have I got in my notes|go through the notes I took
    """,
    "memory_save": """
        remember I'm allergic to nuts|you should know that I live in Leeds, remember it
    """,
    "memory_recall": """
        which things have you remembered about me|do you recall where I parked
    """,
    "clock_.*": """
        got the time|how late is it|what hour is it over in Sydney|is today Tuesday
        which month are we in|what's the date next Friday|is it the tenth today
        how many hours ahead is Tokyo|what year is it
        if it's noon in London what time is it in Denver|I need today's date
        is it morning in India now|which weekday is the ninth of March|how many days until Christmas
        what's the time difference with Berlin
    """,
    "calc.*": """
        work out seventeen times twenty three|what do you get if you add 45 and 78
        what's half of 390|square root of 144|multiply twelve by eleven
        how much is twenty percent of sixty|what's the sum of 8 and 19|subtract nine from fifty
        how many ounces in a pound|give me 5 miles in kilometres
    """,
    "weather_.*": """
        is it cold in Oslo|do I need an umbrella in Leeds today
        how warm is it going to get this afternoon|any rain expected at the weekend
        what's it doing outside|what are conditions like in Madrid right now
    """,
    "media_.*": """
        hold the music for a second|I don't like this song, skip it|that's way too loud for me
        I can barely hear it, louder|bring the volume to about thirty|cut the sound
    """,
    "clipboard_.*": """
        what was the last thing I copied|stick hello world on the clipboard
    """,
    "file_.*": """
        where did my tax return go on this computer|dig out the budget spreadsheet
        show me the holiday photos folder
    """,
    "open_.*": """
        get Firefox running|launch Blender|open GIMP|take me to wikipedia.org
    """,
    "web_read": """
        what does example.com/news say|read me bbc.co.uk
    """,
    "command_.*": """
        see whether the tests pass|get the test suite running
    """,
    "download_wait": """
        give me a shout when that download is through
    """,
    "": """
        good evening to you|how old are you|do you believe in ghosts|I'm feeling a bit down
        you are very clever|I had a lovely time at the concert|I hate rainy weather
        my alarm didn't go off and I was late|what is a backup|how long should I boil an egg
        who was Ada Lovelace|when did the Roman empire fall|what's the population of Canada
        where is Timbuktu|how high is the Empire State Building|define entropy
        what does serendipity mean|tell me about penguins|what is a calendar year
        who won the world cup in 2010|how many moons does Jupiter have|what's the tallest animal
        why is the sky blue|what is love|give me a riddle|what is the birthday of Abraham Lincoln
        is Pluto a planet|what time period was the Renaissance|list some good science fiction novels
        what's Tesla trading at|how much is a bitcoin|what is the dollar worth in rupees
        turn the bedroom lamp on|set the heating to nineteen|make the room brighter
        open the curtains|stop the dishwasher|order some sushi|get me an Uber
        email my boss that I'm ill|phone the dentist|play Bohemian Rhapsody
        any news about the election|find me a hotel in Rome|how do I get to the station
        what should I wear to a wedding|don't set an alarm|please don't add anything to my list
        do not open the browser|no need to remind me|I'd like a medium latte with oat milk
        can you keep a secret|I remember when I was young|it's about time
        what can I make with eggs and rice|how do I get rid of ants|start a conversation|what a day
        tell me something new|who is the richest person alive today|what is the speed of light
        how many states are in America|describe a sunset
    """,
}
