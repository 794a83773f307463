"""The example page, in headless Chromium."""

import shutil

import pytest
from playwright.async_api import async_playwright, expect

from meanwhile import RunContext
from meanwhile.core import events
from meanwhile.core.controls import MAX_TYPED
from meanwhile.markup import code_block, table
from meanwhile.session.remote.server import serve
from tests.agent.session.remote.support import PAGE, PATIENCE, TOKEN, replied, started, updated
from tests.conformance.rig import call, calling

MARKUP = '<img src="x" onerror="document.title=1"><script>document.title=2</script><b>&amp;</b>'

expect.set_options(timeout=PATIENCE * 1000)


@pytest.fixture
async def page():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    assert chromium, "These tests need Chromium on PATH. On Debian: apt-get install chromium"
    async with async_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
        browser = await playwright.chromium.launch(executable_path=chromium, args=flags)
        page = await browser.new_page()
        errors = []
        page.on("pageerror", lambda error: errors.append(error))
        yield page
        await browser.close()
    assert errors == []


async def say(page, text):
    await page.get_by_label("Message").fill(text)
    await page.get_by_role("button", name="Say").click()


async def test_it_draws_and_drives_a_real_session(served_session, page):
    rig, server = served_session
    await page.goto(server.page_url)
    await expect(page.get_by_role("status")).to_have_text("Listening")

    rig.model.answers.append(calling(call("back_up", folder="music")))
    await say(page, "Back up my music")
    await rig.sees("holding back_up completed")
    rig.report_progress("Copying albums")
    card = page.locator(".call")
    for _ in ("live", "as a late client"):
        await expect(card.locator(".message")).to_have_text("Copying albums")
        await expect(card.locator(".badge")).to_have_text("Running")
        await expect(card.locator("progress")).to_have_js_property("value", 0.5)
        await expect(card).to_contain_text("Holding reply completed: “Backing up.”")
        await expect(page.locator("#turns .user")).to_have_text(["Back up my music"])
        await page.reload()

    await card.get_by_role("button", name="Cancel").click()
    await expect(card.locator(".badge")).to_have_text("Cancelled")
    await expect(card.get_by_role("button")).to_be_hidden()
    await rig.settles()

    rig.model.answers.append(calling(call("back_up", folder=MARKUP)))
    rig.release("back_up")
    await say(page, "Once more")
    await rig.sees("approval back_up completed")  # nobody named that folder
    await say(page, "Yes")
    await expect(card.locator(".badge")).to_have_text(["Done", "Cancelled"])
    await expect(card.first.locator(".message")).to_contain_text(f"files from {MARKUP} to")
    await expect(page.locator("body").locator("img, script, b")).to_have_count(0)


async def test_a_text_that_is_too_long_stays_in_the_box(server, page):
    await page.goto(server.page_url)
    await say(page, "x" * (MAX_TYPED + 1))
    assert len(await page.input_value("#text")) == MAX_TYPED + 1
    await say(page, "x" * MAX_TYPED)
    assert await page.input_value("#text") == ""


async def test_markup_stays_text_wherever_it_appears(server, bus, page):
    await page.goto(server.page_url)
    await expect(page.get_by_role("status")).to_have_text("Connected")
    for event in (
        started(MARKUP, MARKUP, **{MARKUP: 1}),
        updated(MARKUP, "error", MARKUP),
        replied(MARKUP, "result", "skipped", MARKUP, text=MARKUP, reason=MARKUP),
        events.UserSaid(text=MARKUP),
        events.AssistantSaid(text=MARKUP, speech_id=MARKUP),
        events.Problem(source=MARKUP, message=MARKUP),
    ):
        bus.dispatch(event)
    for place in ("h3", ".arguments", ".message", ".replies", ".user", ".assistant", "#problems"):
        await expect(page.locator(place)).to_contain_text(MARKUP)
    await expect(page.locator("body").locator("img, script, b")).to_have_count(0)
    assert await page.title() == "Meanwhile"


async def test_it_explains_a_wrong_token_and_reconnects_after_a_restart(bus, controls, page):
    alert = page.get_by_role("alert")
    async with serve(bus, controls, port=0, token=TOKEN, page=PAGE) as server:
        bus.dispatch(started("c1", "before"))
        await page.goto(f"{server.page_url}x")
        await expect(alert).to_contain_text("token is missing or wrong")
        await page.goto(server.page_url)
        await expect(page.locator("h3")).to_have_text(["before"])
        await page.get_by_label("Message").fill("Typed before")
    await expect(alert).to_contain_text("not answering")
    await expect(page.get_by_role("button", name="Cancel")).to_be_disabled()

    async with serve(bus, controls, port=server.port, token=TOKEN, page=PAGE):
        bus.dispatch(started("c2", "after"))
        await expect(page.locator("h3")).to_have_text(["after"])
        await expect(alert).to_be_empty()
        await page.get_by_label("Message").press("Enter")
        await page.get_by_role("button", name="Stop").click()
        assert [await controls.next() for _ in range(2)] == [("say", "Typed before"), ("stop",)]


async def test_it_draws_a_job_with_its_script_and_steps(server, bus, controls, page):
    await page.goto(server.page_url)
    await expect(page.get_by_role("status")).to_have_text("Connected")
    bus.dispatch(started("job", "run_script"))
    bus.dispatch(events.ScriptWritten(call_id="job", job_id="j", code=MARKUP))
    for number in range(60):
        bus.dispatch(started(f"s{number}", "count", parent_id="job"))
        bus.dispatch(updated(f"s{number}", "done", str(number)))
    bus.dispatch(started("last", "send", parent_id="job", to="Ada"))
    bus.dispatch(updated("last", "waiting", "This needs your approval.", reason="approval"))
    steps = page.locator(".steps .call")
    for _ in ("live", "as a late client"):
        await expect(steps.last.locator(".badge")).to_have_text("Waiting for approval")
        await expect(steps.last.get_by_text("only in Meanwhile itself")).to_be_visible()
        await expect(steps).to_have_count(21)
        await expect(page.locator("#calls > .call > .script")).to_have_text([MARKUP])
        await page.reload()
    await steps.last.get_by_role("button", name="Cancel").click()
    assert await controls.next() == ("cancel", "last")
    bus.dispatch(updated("last", "running"))
    await expect(steps.last.locator(".badge")).to_have_text("Running")
    await expect(steps.last.locator(".message")).to_be_empty()
    await expect(steps.last.get_by_text("only in Meanwhile itself")).to_be_hidden()


async def test_a_change_is_undone_from_its_card(served_session, page):
    rig, server = served_session

    @rig.tools.action("Dim the lamp")
    async def dim(ctx: RunContext):
        ctx.undo_with("add", {"a": 1, "b": 1})

    await page.goto(server.page_url)
    rig.session.call("dim", {})
    card = page.locator(".call", has=page.get_by_role("heading", name="dim"))
    await card.get_by_role("button", name="Undo").click()
    await expect(card.locator(".badge")).to_have_text("Undone")
    await expect(card.get_by_role("button")).to_be_hidden()
    assert rig.runs == {"add": 1}


async def test_a_question_is_answered_from_the_page_also_by_a_late_client(served_session, page):
    rig, server = served_session

    @rig.tools.action("Merge")
    async def merge(ctx: RunContext):
        return f"{await ctx.ask('Which?', ['main', MARKUP])} as {await ctx.ask('Name?')}"

    await rig.model_knows()
    rig.session.call("merge", {})
    await rig.sees("question merge completed")
    await page.goto(server.page_url)
    await page.get_by_role("button", name=MARKUP).click()
    await page.get_by_label("Answer").fill("Heron")
    await page.get_by_role("button", name="Answer").click()
    await expect(page.locator(".call .message")).to_contain_text(f"{MARKUP} as Heron")


async def test_markdown_is_drawn_with_nothing_run_or_fetched(server, bus, page):
    await page.goto(server.page_url)
    await expect(page.get_by_role("status")).to_have_text("Connected")
    parts = (table(["Day"], [[MARKUP]]), code_block("+new", "diff"), MARKUP, "![cat](/cat.png)")
    bus.dispatch(started("c"))
    bus.dispatch(updated("c", "done", say="One day.", show="\n\n".join(parts)))
    bus.dispatch(
        events.UpcomingChanged(items=(events.Upcoming(id="u", label="CI", tool="t", every=60),))
    )
    await expect(page.locator(".message")).to_have_text("One day.")
    await expect(page.locator(".shown td")).to_have_text(MARKUP)
    await expect(page.locator(".shown pre")).to_have_text("+new")
    await expect(page.locator(".shown p")).to_have_text([MARKUP, "cat (/cat.png)"])
    await expect(page.locator("body").locator("img, script, b")).to_have_count(0)
    await expect(page.locator("#upcoming li")).to_contain_text("CI")
