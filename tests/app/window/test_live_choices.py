"""Choices and questions in the real window, over a real plugin."""

import pytest
from PySide6.QtWidgets import QComboBox

from tests.app.window.test_plugins_page import opened, page_of, plugins  # noqa: F401
from tests.app.window_rig import shows
from tests.support.waiting import until

pytestmark = pytest.mark.qt_log_ignore("This plugin does not support")

GIT = """
from typing import Annotated
from meanwhile import Choices, RunContext, Tools

tools = Tools()

@tools.action("Merge a branch")
async def merge(branch: Annotated[str, Choices(lambda: ["heron", "dev"])], ctx: RunContext):
    return f"Merged {branch} into {await ctx.ask('Into which?', ['main', 'stable'])}."
"""


def test_the_try_form_lists_the_choices_and_a_click_answers(run, app, plugins):  # noqa: F811
    (plugins / "git.py").write_text(GIT)

    async def story():
        window, panel = await opened(await page_of(app), "git\n1 tool"), app.window.panel
        await until(lambda: "heron" in str(window._backend.details("git").tools))
        [tool] = window.tool_cards()
        tool.try_button.click()
        tool.trial.findChild(QComboBox).setCurrentText("dev")
        tool.trial.run_button.click()
        await shows(panel, "Into which?")
        panel.cards()[0].question.inputs[1].click()
        await shows(panel, "Merged dev into stable.")

    run(story)
