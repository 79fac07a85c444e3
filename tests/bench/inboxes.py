"""Real inbox pages in Chromium, while reviews arrive."""

import asyncio
import contextlib
import os
import time

import psutil
from playwright.async_api import async_playwright

from tests.bench import contestants
from tests.bench.capacity import p95
from tests.bench.cycles import rate, spread
from tests.bench.wide import logged_in
from tests.pages.browsing import CHROMIUM, FLAGS

PAGES, TIMED, REVIEWS = 200, 2, 300

# When each row first stood in the page.
WATCH = """() => {
  window.seen = {};
  const note = () => document.querySelectorAll(".row").forEach((row) => (seen[row.dataset.review] ??= Date.now()));
  new MutationObserver(note).observe(document.body, { childList: true, subtree: true, attributeFilter: ["id"] });
}"""


async def open_pages(playwright, console, count, requests):
    browser = await playwright.chromium.launch(executable_path=CHROMIUM, args=[*FLAGS, "--renderer-process-limit=8"])
    context = await browser.new_context(base_url=console.url)
    cookies = logged_in(console, "ben").cookies.items()
    await context.add_cookies([{"name": name, "value": value, "url": console.url} for name, value in cookies])
    context.on("request", requests.append)
    for _ in range(count):
        page = await context.new_page()
        await page.goto("/")
        await page.wait_for_selector('#connection[data-state="live"]', state="attached")
    return context.pages


def yield_the_cores(processes):
    """These browsers stand for other people's machines, so they get the time that the server leaves."""
    for process in processes:
        with contextlib.suppress(OSError, psutil.NoSuchProcess), open(f"/proc/{process.pid}/autogroup", "w") as group:  # noqa: PTH123
            for thread in process.threads():
                os.sched_setscheduler(thread.id, os.SCHED_IDLE, os.sched_param(0))
            group.write("19")


async def inboxes(row):
    async with contestants.ours() as ours, async_playwright() as playwright:
        await spread(ours.cycle, 100, 16)
        before, _ = await rate(ours, 16, 10)
        requests, known = [], set(psutil.Process().children(recursive=True))
        await open_pages(playwright, ours.console, PAGES - TIMED, requests)
        yield_the_cores(each for each in set(psutil.Process().children(True)) - known if "chrom" in each.name())
        timed = await open_pages(playwright, ours.console, TIMED, requests)
        for page in timed:
            await page.evaluate(WATCH)
        requests.clear()

        async def arrive(number):
            await asyncio.sleep(number / 20)
            began, review = time.time(), await ours.pause(number)
            await asyncio.sleep(2)  # So that the list holds about 40 rows, and each is on its first page.
            await ours.approve(review)
            return review["id"], began

        started = await asyncio.gather(*map(arrive, range(REVIEWS)))
        seen, asked = [await page.evaluate("seen") for page in timed], len(requests)
        delays = [max(each[review] for each in seen) / 1000 - began for review, began in started]
        watched, _ = await rate(ours, 16, 10)
        row(
            f"{PAGES} inbox pages, with 20 reviews a second",
            f"rows within {max(delays):.2f} s, and {watched / before:.0%} of the cycle rate",
            f"p95 {p95(delays):.2f} s; {watched:.0f}/s against {before:.0f}/s; {asked} requests for {REVIEWS} reviews",
        )
