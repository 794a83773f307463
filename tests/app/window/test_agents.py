from tests.app.cli.test_scripts import calling
from tests.app.window.test_plugins_page import brisk, opened, page_of, press, pytestmark  # noqa: F401
from tests.app.window_rig import shows
from tests.support.agent_files import FakeAgents
from tests.support.waiting import until


def test_an_agent_is_allowed_on_the_plugins_page_and_its_edit_by_a_click(run, app, home):
    fakes = FakeAgents(home)
    fakes.write(home / "plugins", bob=fakes.entry())
    app.parts.script.answers.append(calling("bob_ask", task="fix", folder=str(fakes.shop)))

    async def story():
        sheet = await opened(page := await page_of(app), "Needs consent")
        await press(sheet.consent.allow_button)
        await shows(page, "Coding agents")
        await shows(sheet, "Ask bob to")
        sheet.close()

        panel = app.window.panel
        app.window.tabs.setCurrentWidget(panel)
        app.window.composer.entry.setText(f"Ask bob to fix in {fakes.shop}")
        app.window.composer.entry.returnPressed.emit()
        await shows(panel, f"bob wants to edit cart.py, in shop.\n{fakes.shop / 'cart.py'}\nDeny")
        await shows(panel, "+a + b")
        approval = panel.cards()[0].approval
        assert approval.always_button.isHidden()
        await press(approval.approve_button)
        await shows(panel, "bob is done in shop.")
        await until(lambda: fakes.permissions == ["allow_once"])

    run(story)
    assert not fakes.alive
