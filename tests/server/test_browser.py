"""The review page in Chromium."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

pytestmark = pytest.mark.slow

_OFFLINE = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@pytest.fixture
def browser():
    if not (path := shutil.which("chromium")):
        (pytest.fail if os.environ.get("BYHEART_TEST_EVERYTHING") else pytest.skip)("chromium is not on PATH")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path, args=_OFFLINE) as launched:
        yield launched


def opened(browser, server, **options):
    page = browser.new_page(**options)
    page.goto(f"{server.url}/?token={server.token()}")
    return page


def test_a_note_is_added_forgotten_and_brought_back_without_javascript(browser, server, memory):
    page = opened(browser, server, java_script_enabled=False)
    assert "token" not in page.url
    page.keyboard.press("Tab")
    expect(page.get_by_role("link", name="Skip to content")).to_be_focused()
    page.get_by_role("link", name="New note").press("Enter")
    page.get_by_label("Note", exact=True).fill("I keep bees.")
    page.get_by_label("Topic").press("Enter")
    page.get_by_role("button", name="Forget").press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Forgotten")
    expect(page.get_by_role("status")).to_be_focused()
    assert memory.notes() == []
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Undone")
    assert [note.text for note in memory.notes()] == ["I keep bees."]


def test_a_script_is_text_and_nothing_overflows_a_narrow_screen(browser, server, memory):
    text = "<script>document.title = 'ran'</script>" + "w" * 300
    memory.remember(text, topic="t" * 100)
    memory.remember(f"{text} too", origin="external")
    page = opened(browser, server, viewport={"width": 320, "height": 640}, color_scheme="dark")
    complaints, root = [], page.url
    page.on("console", lambda message: complaints.append(message.text))
    for path in ("", "review", "next", "changes", "search?q=script"):
        page.goto(root + path)
        expect(page.get_by_role("main")).to_contain_text("<script>document.title")
        assert page.evaluate("document.documentElement.scrollWidth") <= 320, path
    assert complaints == []


def test_a_server_on_another_port_is_never_sent_the_cookie(browser, server, serve):
    page = opened(browser, server)
    root = page.url
    assert "cookie" not in page.goto(serve().url).request.all_headers()
    assert "cookie" in page.goto(root).request.all_headers()
