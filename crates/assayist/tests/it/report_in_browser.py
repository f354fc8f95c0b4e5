"""Uses the page that `report.rs` builds as a reader would. Arguments: the page, and the hostile text in it."""

import os
import shutil
import sys
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
PATIENCE_MS = 120_000


def check_filters(page):
    tasks = page.locator("#grid tbody th")
    expect(page.locator("#grid-count")).to_have_text("Tasks 1–30 of 80")
    page.get_by_role("button", name="Next").click()
    expect(tasks.first).to_have_text("task/30")
    page.get_by_label("Failed", exact=True).check()
    expect(tasks).to_have_text(["task/3", "task/7", "task/70"])
    page.get_by_label("Models disagree").check()
    expect(tasks).to_have_text(["task/3", "task/70"])
    page.get_by_label("All", exact=True).check()
    for query, found in [("task/79", "task/79"), ("TRUNCATED", "task/9"), ("number 41.", "task/41")]:
        page.get_by_label("Search").fill(query)
        expect(tasks).to_have_text([found])
    page.get_by_label("Search").fill("")
    page.get_by_label("Flipped", exact=True).check()
    expect(tasks).to_have_text(["task/70"])


def check_flip_by_keyboard(page, hostile):
    page.get_by_label("Flipped", exact=True).focus()
    for key in ["Tab", "ArrowRight", "ArrowRight", "ArrowRight"]:
        page.keyboard.press(key)
    expect(page.locator("#grid .flip")).to_be_focused()
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".diff .removed")).to_have_count(1)
    assert dialog.locator(".diff .removed").text_content() == "    return a + b"
    assert dialog.locator(".diff .added").inner_text() == "    return a - b"
    expect(dialog.locator(".code .keyword")).to_have_text(["def", "return"])
    expect(dialog.locator(".prompt del")).to_have_text("Add")
    expect(dialog.locator(".prompt ins")).to_have_text("Mix")
    expect(dialog.locator("dd")).to_have_text(["add(2, 1)", "3", hostile])
    expect(dialog.locator(".response")).to_have_text(hostile)
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(page.locator("#grid .flip")).to_be_focused()


def check_looks(page):
    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.locator("#theme").click()
    assert background() == light
    page.set_viewport_size({"width": 400, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") == 400


def main():
    address, hostile = Path(sys.argv[1]).resolve().as_uri(), sys.argv[2]
    chromium = os.environ.get("ASSAYIST_CHROMIUM") or shutil.which("chromium")
    assert chromium, "put chromium on PATH, or set ASSAYIST_CHROMIUM"
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium, args=OFF_THE_NETWORK).new_page()
        page.set_default_timeout(PATIENCE_MS)
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(address)
        expect(page.locator("#findings")).to_contain_text(hostile)
        page.get_by_role("link", name="Evidence").last.click()
        expect(page.locator("#table-flips table.data")).to_be_visible()
        check_filters(page)
        check_flip_by_keyboard(page, hostile)
        check_looks(page)
        assert page.locator("img").count() == 0
        assert page.evaluate("window.ran") is None
        assert complaints == [], complaints
        assert requests == [address], requests


main()
