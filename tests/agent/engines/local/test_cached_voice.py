import threading

from meanwhile.engines.local.cached_voice import RECENT_SENTENCES, CachedVoice
from tests.fakes.scripted_model import voiced


def test_recent_sentences_are_made_once_and_prepared_ones_are_kept():
    made = []
    voice = CachedVoice(lambda text: made.append(text) or voiced(text))
    voice.prepare("One moment.")
    assert voice.speak("Hello.") == voice.speak("Hello.") == voiced("Hello.")
    assert made == ["One moment.", "Hello."]
    for number in range(RECENT_SENTENCES):
        voice.speak(f"Sentence {number}.")
    made.clear()
    voice.speak("One moment.")
    voice.speak("Hello.")
    assert made == ["Hello."]


def test_a_prepared_sentence_does_not_wait_for_one_that_is_being_made():
    begun, may_end = threading.Event(), threading.Event()

    def synthesise(text):
        if text == "Slow.":
            begun.set()
            may_end.wait(20)
        return voiced(text)

    voice = CachedVoice(synthesise)
    voice.prepare("One moment.")
    slow = threading.Thread(target=voice.speak, args=["Slow."])
    slow.start()
    begun.wait(20)
    voice.speak("One moment.")
    assert slow.is_alive()
    may_end.set()
    slow.join()
