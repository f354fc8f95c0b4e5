"""Times how soon the HTML report of 70,000 samples can be used, beside how soon an empty page opens.

    .ci/install-browser FOLDER
    FOLDER/bin/python benchmarks/page_opening.py target/release/assayist [--samples 70000] [--rows FILE]

Each time runs from opening an address, in a new window, until what it names is on the screen. It
exits 1 where a median is over 3 s.
"""

from __future__ import annotations

import argparse
import importlib
import itertools
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from report_scale import write_rows

MOST_SECONDS = 3
ROUNDS = 3
OFF_THE_NETWORK = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# An address, what to click once it is there, and what shows that the page has answered.
USES = {
    "the scorecard": ("", "", "#scorecard.current"),
    "a worst example": ("", ".examples .needs-script", "dialog[open] section"),
    "the failed samples": ("#samples?show=failed", "", ".grid a"),
    "a search": ("#samples?search=wrong", "", ".grid a"),
}


def repeat_rows(source: Path, target: Path, count: int) -> None:
    """Each copy's tasks get ids of their own."""
    rows = [json.loads(line) for line in source.read_text().split("\n") if line]
    copies = ({**row, "task_id": f"{row['task_id']}-{copy}"} for copy in itertools.count() for row in rows)
    with target.open("w") as file:
        file.writelines(json.dumps(row) + "\n" for row in itertools.islice(copies, count))


def launch(playwright: Any, name: str) -> Any:
    path = shutil.which(name)
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path, args=OFF_THE_NETWORK)
    offline = {"network.dns.disabled": True}
    return playwright.firefox.launch(channel="moz-firefox", executable_path=path, firefox_user_prefs=offline)


def seconds_until(browser: Any, address: str, click: str, answer: str) -> float:
    page = browser.new_page()
    started = time.monotonic()
    page.goto(address, wait_until="commit")
    if click:
        page.locator(click).first.click()
    page.wait_for_function("answer => document.querySelector(answer)?.checkVisibility()", arg=answer)
    seconds = time.monotonic() - started
    page.close()
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary")
    parser.add_argument("--samples", type=int, default=70_000)
    parser.add_argument("--rows", type=Path, help="result rows, repeated as needed, in place of made-up ones")
    options = parser.parse_args()
    # Only the browser's environment has Playwright, and the type checker's does not.
    sync_playwright = importlib.import_module("playwright.sync_api").sync_playwright
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        rows, page, empty = Path(folder, "rows.jsonl"), Path(folder, "a.html"), Path(folder, "b.html")
        if options.rows:
            repeat_rows(options.rows, rows, options.samples)
        else:
            write_rows(rows, options.samples, samples=1, with_texts=True)
        subprocess.run([options.binary, "report", rows, "--out", page], check=True)
        empty.write_text("<p>Empty")
        print(f"The page has {page.stat().st_size / 1e6:.1f} MB.")
        for name in ("chromium", "firefox"):
            browser = launch(playwright, name)
            floor = statistics.median(seconds_until(browser, empty.as_uri(), "", "p") for _ in range(ROUNDS))
            print(f"{name}: an empty page takes {floor:.2f} s")
            for use, (address, click, answer) in USES.items():
                times = [seconds_until(browser, page.as_uri() + address, click, answer) for _ in range(ROUNDS)]
                median = statistics.median(times)
                slowest = max(slowest, median)
                print(f"  {use:20} {median:.2f} s ({median / floor:.1f}x)", flush=True)
            browser.close()
    return int(slowest > MOST_SECONDS)


if __name__ == "__main__":
    sys.exit(main())
