from meanwhile.core.events import ConnectionUpdated, ModelUpdated, ProblemSolved, TokensUsed
from tests.support.shown import shown_text

LOCAL = ModelUpdated(role="language", name="Small", stage="ready")


def link(**fields):
    return ConnectionUpdated(host="example.com", **fields)


def test_words_tell_when_audio_leaves_and_where_to(window, play):
    play(link(connected=True, sending_audio=True))
    assert shown_text(window.footer) == "Sending audio to example.com"
    assert "Audio is going to example.com" in shown_text(window.header)
    play(link(connected=True))
    assert shown_text(window.footer) == "Connected, sending no audio: example.com"
    assert "example.com" not in shown_text(window.header)
    play(link(connected=False))
    assert shown_text(window.footer) == "Not connected to example.com"


def test_tokens_are_summed(window, play):
    play(*(TokensUsed(input_tokens=1000, output_tokens=n) for n in (20, 3)))
    assert shown_text(window.footer) == "2,023 tokens"
    assert window.footer.tokens.toolTip().startswith("2,000 in and 23 out")


def test_nothing_of_the_last_engine_lingers(window, play):
    play(LOCAL, ModelUpdated(role="voice", name="amy", stage="downloading"))
    play(ProblemSolved(source="engine"))
    assert (shown_text(window.footer), window.downloads.isVisible()) == ("", False)
    play(link(connected=True), ProblemSolved(source="engine"), link(connected=False))
    assert shown_text(window.footer) == ""
    play(LOCAL)
    assert shown_text(window.footer) == "Model: Small"
