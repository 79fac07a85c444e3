"""How quickly the pages respond: python -m tests.pages.timings"""

import statistics
import time

from tests.pages.browsing import PROJECT, SEEDS, WIDE, button, chromium, log_in, press_when_armed, visit
from tests.support import site

# From the next key press to the first frame that holds another review.
STOPWATCH = """() => { window.lap = new Promise((done) => addEventListener("keydown", ({ timeStamp }) => {
  const before = document.getElementById("pane");
  const look = () => before.isConnected ? requestAnimationFrame(look) : done(performance.now() - timeStamp);
  look();
}, { once: true, capture: true })) }"""


def lap(page, key):
    page.wait_for_timeout(700)
    page.evaluate(STOPWATCH)
    press_when_armed(page, key)
    return page.evaluate("lap")


def load(page, thread):
    started = time.perf_counter()
    visit(page, thread)
    return 1000 * (time.perf_counter() - started)


def report(name, laps):
    print(f"{name:45} median {statistics.median(laps):4.0f} ms, slowest {max(laps):4.0f} ms")


def main():
    with site.fresh_console(PROJECT) as console, chromium() as browser:
        api = console.serve().api("root")
        threads = [api.start(name, SEEDS[name]) for name in ("refund", "email", "sql_change", "support_agent") * 6]
        page = browser.new_page(base_url=console.url, viewport=WIDE)
        page.goto("/")
        log_in(page, "ana")
        button(visit(page, threads[0]), "Approve").wait_for()
        report("j, to the next review", [lap(page, "j") for _ in range(11)])
        report("a, to the next review", [lap(page, "a") for _ in range(11)])
        rows = [{"n": number, "text": "x" * 500} for number in range(10_000)]
        messages = [{"role": "user", "content": f"Line {number}. " * 20} for number in range(2000)]
        for name, thread in {
            "a small review": threads[0],
            "a 5 MB payload": api.start("approval", {"ask": {"title": "Import?", "data": {"rows": rows}}}),
            "2,000 messages": api.start("conversation", {"messages": messages}),
        }.items():
            report(f"loading the whole page of {name}", [load(page, thread) for _ in range(7)])


if __name__ == "__main__":
    main()
