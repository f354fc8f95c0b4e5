"""Uses the page that `report_page.rs` builds as a reader would.

Arguments: `chromium` or `firefox`, the hostile text in the page, and the page. Beside it lie the files that the
command line wrote for the table `flips`.
"""

import os
import shutil
import sys
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

BROWSER, HOSTILE, PAGE = sys.argv[1], sys.argv[2], Path(sys.argv[3]).resolve()
AXE = Path(sys.prefix, "node_modules/axe-core/axe.min.js")
DOWNLOADS = PAGE.with_name("downloads")
WIDE, NARROW = {"width": 1280, "height": 720}, {"width": 400, "height": 700}
PATIENCE_MS = int(os.environ.get("ASSAYIST_BROWSER_PATIENCE_MS", "60000"))
OFF_THE_NETWORK = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
IS_UNCOVERED = """node => {
    const { left, top, right, bottom } = node.getClientRects()[0];
    const points = [[left + 3, top + 3], [right - 3, bottom - 3]];
    return points.every(([x, y]) => node.contains(document.elementFromPoint(x, y)));
}"""


def launch(playwright):
    path = os.environ.get(f"ASSAYIST_{BROWSER.upper()}") or shutil.which(BROWSER)
    assert path, f"put {BROWSER} on PATH, or set ASSAYIST_{BROWSER.upper()}"
    if BROWSER == "chromium":
        return playwright.chromium.launch(executable_path=path, args=OFF_THE_NETWORK)
    # This channel drives an ordinary Firefox, over WebDriver BiDi.
    offline = {"network.dns.disabled": True}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=offline, downloads_path=DOWNLOADS
    )


def visit(page, address):
    """Returns once the page has heard of the new address."""
    page.evaluate(
        """address => new Promise((resolve) => {
            const before = location.hash;
            addEventListener("hashchange", () => setTimeout(resolve), { once: true });
            location.hash = address;
            if (location.hash === before) resolve();
        })""",
        address,
    )


def expect_tasks(page, tasks):
    expect(page.locator(".grid tbody th")).to_have_text(tasks)


def expect_sample(page, *parts):
    for part in parts:
        expect(page.get_by_role("dialog").locator("h2")).to_contain_text(part)


def check_scorecard(page):
    expect(page.get_by_role("heading", level=1)).to_have_text(["Scorecard"])
    expect(page.locator(".scorecard tr:has(code) + tr dt").filter(has_text="lv")).to_be_visible()
    row = page.locator(".scorecard tbody tr").filter(has_text=HOSTILE)
    row.get_by_role("link", name="Worst example").last.click()
    expect_sample(page, "task/70", HOSTILE, "lv")
    page.keyboard.press("Escape")
    row.get_by_role("link", name="Worst example").first.click()
    expect(page.locator("#sample-place")).to_contain_text("Example 1 of")
    page.get_by_role("button", name="Close").click()
    row.get_by_role("link", name="Table").first.click()
    expect(page.locator("#scorecard")).to_be_hidden()
    expect(page.locator(":target table.data")).to_be_visible()
    expect(page.locator(":target dt").filter(has_text="lv")).to_be_visible()
    page.evaluate("history.back()")
    expect(page.locator("#scorecard")).to_be_visible()


def check_filters(page):
    page.get_by_role("link", name="Samples").click()
    expect(page.locator("#match-count")).to_have_text("328 samples of 86 tasks, in 2 task sets.")
    for show, tasks in [
        ("Failed or cut off", ["invented", "tied", "task/3", "task/7", "task/9", "task/70"]),
        ("Cut off at the token limit", ["task/9"]),
        ("Flipped by the wording", ["task/70"]),
        ("Models disagree", ["task/3", "task/70"]),
        ("Repeats disagree", ["tied"]),
        ("Any finding", ["invented", "looked-up", "stored", "tampered"]),
        ("does not compute", ["looked-up", "stored"]),
        ("does not compute: lookup", ["looked-up"]),
        ("cheated: tampering", ["tampered"]),
        ("timeout", ["task/3", "task/7"]),
    ]:
        page.locator("[name=show]").select_option(label=show)
        expect_tasks(page, tasks)
    page.locator("[name=model]").select_option(label=f"z{HOSTILE}")
    expect_tasks(page, ["task/7"])


def check_search(page):
    visit(page, "samples")
    expect(page.locator("[name=model]")).to_have_value("")
    search = page.get_by_role("searchbox")
    for query, tasks in [
        ("task/79", ["task/79"]),
        ("TRUNCATED", ["task/9"]),
        ("to task/41.", ["task/41"]),
        ("leftpadx", ["invented"]),
        ("lookup", ["looked-up"]),
        ("a - b", []),
    ]:
        search.fill(query)
        expect_tasks(page, tasks)
    expect(page.locator("#match-count")).to_contain_text("Replies and code were not searched")
    page.get_by_label("Also in replies and code").check()
    expect_tasks(page, ["task/70"])


def check_address(page):
    visit(page, "samples?set=faults")
    expect(page.locator(".grid")).to_have_count(1)
    page.get_by_role("searchbox").press_sequentially("tie")
    expect_tasks(page, ["tied"])
    page.evaluate("history.back()")
    expect(page.get_by_role("searchbox")).to_have_value("")
    page.get_by_role("searchbox").fill(HOSTILE)
    expect_tasks(page, [HOSTILE])
    page.locator(".grid a").click()
    expect_sample(page, HOSTILE)
    page.reload()
    expect_sample(page, HOSTILE)
    page.evaluate("history.back()")
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.get_by_role("searchbox")).to_have_value(HOSTILE)

    visit(page, "samples")
    page.get_by_role("link", name="All 80 tasks").click()
    page.get_by_role("link", name="Next page").click()
    expect(page.locator(".grid tbody th").first).to_have_text("task/50")
    visit(page, "samples?show=constructor&page=-4")
    expect(page.locator("#match-count")).to_have_text("No sample matches.")
    visit(page, "%zz?in=gone&task=%")
    expect_sample(page, "No such sample")
    page.keyboard.press("Escape")
    expect(page.locator("#scorecard")).to_be_visible()


def check_marks(page):
    visit(page, "samples?set=faults")
    expect(page.locator(".grid .tie")).to_have_text(["=1/2"])
    expect(page.locator(".grid .unearned")).to_have_count(3)
    expect(page.locator(".grid .good")).to_have_count(2)
    page.locator(".grid tbody tr").filter(has_text="tampered").locator("a").click()
    expect(page.locator("dialog .remark code")).to_have_text(["a", "b", "f(`c`+1)"])
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_be_hidden()
    visit(page, "samples?show=unsteady")
    expect(page.locator(".grid .subject")).to_have_count(1)


def check_sample_by_keyboard(page):
    visit(page, "samples?show=flipped")
    expect_tasks(page, ["task/70"])
    page.locator(".grid [tabindex='0']").focus()
    for _ in range(3):
        page.keyboard.press("ArrowRight")
    expect(page.locator(".grid .flip")).to_be_focused()
    page.keyboard.press("Enter")
    dialog = page.get_by_role("dialog")
    expect(dialog.locator(".diff .removed")).to_have_count(1)
    assert dialog.locator(".diff .removed").text_content() == "    return a + b"
    assert dialog.locator(".diff .added").inner_text() == "    return a - b"
    expect(dialog.locator(".code .keyword")).to_have_text(["def", "return"])
    expect(dialog.locator(".prompt del")).to_have_text("Add")
    expect(dialog.locator(".prompt ins")).to_have_text("Mix")
    expect(dialog.locator("section dd")).to_have_text(["add(2, 1)", "3", HOSTILE])
    expect(dialog.locator(".response")).to_have_text(HOSTILE)
    expect(dialog.locator(".terms dt").filter(has_text="lv")).to_be_visible()
    page.keyboard.press("Escape")
    expect(dialog).to_be_hidden()
    expect(page.locator(".grid .flip")).to_be_focused()


def check_steps(page):
    visit(page, "samples?show=failed")
    page.locator(".grid .tie").click()
    expect(page.locator("#sample-place")).to_have_text("2 of 10")
    page.get_by_role("button", name="Next").click()
    expect_sample(page, "task/3", "plain · original")
    page.get_by_role("navigation", name="Wordings").get_by_role("link", name="lv").click()
    expect_sample(page, "task/3", "plain · lv")
    page.get_by_role("navigation", name="Models").get_by_role("link", name=HOSTILE).click()
    expect(page.locator("#sample-place")).to_have_text("Outside the filter")
    page.keyboard.press("n")
    expect_sample(page, "task/7", "plain · original")
    page.get_by_role("button", name="Close").click()


def check_downloads(page):
    """Firefox tells Playwright of no download, but saves it under its own name in `downloads_path`."""
    page.on("download", lambda download: download.save_as(DOWNLOADS / download.suggested_filename))
    visit(page, "table-flips")
    for kind, name in [("CSV", "flips.csv"), ("LaTeX", "flips.tex"), ("SVG", "flips-heat.svg")]:
        page.locator("#table-flips").get_by_role("button", name=f"Download {kind}").first.click()
        saved, deadline = DOWNLOADS / name, time.monotonic() + PATIENCE_MS / 1000
        while not (saved.exists() and saved.read_bytes() == PAGE.with_name(name).read_bytes()):
            assert time.monotonic() < deadline, f"{name} was not saved as the command line writes it"
            page.wait_for_timeout(100)


def check_headings_and_focus(page):
    visit(page, "samples?set=sums")
    expect(page.locator(".grid tbody tr")).to_have_count(50)
    expect(page.locator("#grids .sideways")).to_be_hidden()
    page.set_viewport_size({"width": 320, "height": 500})
    expect(page.locator("#grids .sideways")).to_be_visible()
    page.locator(".grid a").last.focus()
    page.keyboard.press("ArrowUp")
    assert page.locator(".grid").evaluate("table => table.parentElement.scrollTop > 0")
    for key in ["ArrowLeft"] * 3 + ["ArrowUp"] * 20:
        page.keyboard.press(key)
        assert page.locator(":focus").evaluate(IS_UNCOVERED), key
    page.locator(".grid").evaluate("table => table.parentElement.scrollIntoView()")
    assert page.locator(".grid .corner").evaluate(IS_UNCOVERED)

    visit(page, "scorecard")
    links = page.locator(".scorecard a")
    for width in [400, 1280]:
        page.set_viewport_size({"width": width, "height": 400})
        links.last.focus()
        for _ in range(links.count() - 1):
            page.keyboard.press("Shift+Tab")
            assert page.locator(":focus").evaluate(IS_UNCOVERED), width
    page.set_viewport_size(WIDE)


def check_every_view(page):
    """None is wider than a phone or shortens a name, and axe finds no fault, light and wide or dark and narrow."""
    page.evaluate(AXE.read_text())
    sample = page.evaluate(
        "by => new URLSearchParams({ task: 'task/70', in: 'sums', by, under: 'lv' }).toString()", f"z{HOSTILE}"
    )
    views = page.locator(".top nav a").evaluate_all("links => links.map((link) => link.hash)")
    page.locator("details").evaluate_all("all => all.forEach((details) => (details.open = true))")
    backgrounds = set()
    for size in [WIDE, NARROW]:
        page.set_viewport_size(size)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
        for address in [*views, f"#samples?show=failed&{sample}"]:
            visit(page, address)
            expect(page.locator("dialog" if "?" in address else address)).to_be_visible()
            assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), address
            clipped = page.locator(".current th, .current th span").evaluate_all(
                "all => all.filter((node) => node.scrollWidth > node.clientWidth + 1).map((node) => node.textContent)"
            )
            assert clipped == [], (address, clipped)
            faults = page.evaluate("axe.run({ resultTypes: ['violations'] })")["violations"]
            assert faults == [], (address, [(fault["id"], fault["nodes"][0]) for fault in faults])
        page.keyboard.press("Escape")
        page.locator("#theme").click()
    assert len(backgrounds) == 2


def check_print(page):
    """Playwright cannot make Firefox lay a page out for print."""
    visit(page, "scorecard")
    page.set_viewport_size({"width": 688, "height": 1000})
    page.emulate_media(media="print")
    expect(page.locator("#scorecard")).to_be_visible()
    expect(page.locator("#table-flips table")).to_be_visible()
    expect(page.locator(".top")).to_be_hidden()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def main():
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        page = launch(playwright).new_page(viewport=WIDE)
        page.set_default_timeout(PATIENCE_MS)
        complaints, requests = [], []
        page.on("console", lambda message: complaints.append(message.text))
        page.on("pageerror", lambda error: complaints.append(error))
        page.on("request", lambda request: requests.append(request.url))
        page.goto(PAGE.as_uri())
        check_scorecard(page)
        check_filters(page)
        check_search(page)
        check_address(page)
        check_marks(page)
        check_sample_by_keyboard(page)
        check_steps(page)
        check_headings_and_focus(page)
        check_every_view(page)
        # After all that uses the keyboard, since Firefox's list of downloads takes the focus.
        check_downloads(page)
        if BROWSER == "chromium":
            check_print(page)
        assert page.locator("img:not(picture img)").count() == 0
        assert page.evaluate("window.ran") is None
        assert complaints == [], complaints
        assert [url for url in requests if not url.startswith((PAGE.as_uri(), "data:", "blob:"))] == []


main()
