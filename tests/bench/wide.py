"""Each feature at two sizes, ten times apart. The cost should grow no faster than the size."""

import asyncio
import json
import statistics
import time

import httpx

from reviews.client import Client
from tests.bench import contestants
from tests.support.console import PASSWORD, signed


def logged_in(console, name):
    browser = httpx.Client(base_url=console.url, timeout=120, follow_redirects=True)
    browser.get("/accounts/login/")
    form = {"login": name, "password": PASSWORD, "csrfmiddlewaretoken": browser.cookies["hitl_csrf"]}
    assert "/accounts/" not in browser.post("/accounts/login/", data=form).url.path
    return browser


def milliseconds(work, times=3):
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        work()
        taken.append(1000 * (time.perf_counter() - began))
    return statistics.median(taken)


def rows_of(size):
    return [
        {"sku": f"SKU-{n:06}", "name": f"Walnut shelf, model {n}", "price": n / 7, "tags": ["oak"]}
        for n in range(size // 95)
    ]


def policy_of(rules, queues):
    text = "".join(f'[queues.q{n}]\ngroups = ["g{n}"]\n' for n in range(queues))
    when = "data.amount == -{0} || (has(data.note) && data.note == {0})"
    return text + "".join(
        f'[[rules]]\nname = "r{n}"\nwhen = "{when.format(n + 1)}"\nqueue = "q{n % queues}"\n' for n in range(rules)
    )


def measure(console, row):
    client, browser = Client(console.url, console.tokens["root"]), logged_in(console, "root")
    hook = json.loads(console.run("trigger", "add", "bench", "--pipeline", "refund").stdout)

    def compare(name, sizes, prepare):
        small, large = (milliseconds(prepare(size)) for size in sizes)
        row(
            name,
            f"{large:.0f} ms, {large / small:.1f}x for 10x",
            f"{small:.0f} ms at {sizes[0]:,}, against {sizes[1]:,}",
        )

    def finish(thread):
        while thread.status != "completed":
            assert thread.status != "failed", thread.error
            for review in thread.reviews:
                client.resume(review, wait=0)
            thread = client.wait(thread)
            time.sleep(0 if thread.reviews or thread.status == "completed" else 0.01)

    def cycle(pipeline, make):
        return lambda size: lambda input=make(size): finish(client.start(pipeline, input))  # noqa: B008

    def page(pipeline, make, path):
        def prepare(size):
            thread = client.start(pipeline, make(size))
            while not thread.reviews:
                thread = client.wait(thread)
            url = path.format(thread=thread.id, review=thread.reviews[0].id)
            return lambda: browser.get(url).raise_for_status()

        return prepare

    def webhook(size):
        body = json.dumps(order(size))
        return lambda: client.wait(
            browser.post(hook["path"], content=body, headers=signed(hook["secret"], body)).json()["thread"]
        )

    def order(size):
        return {"amount": 5, "note": rows_of(size)}

    def chat(size):
        return {
            "messages": [{"role": ("user", "assistant")[n % 2], "content": f"Message {n}. " * 20} for n in range(size)]
        }

    def items(size):
        return {"items": [{"amount": n} for n in range(size)]}

    def under_policy(work):
        def prepare(rules):
            (console.folder / "policy.toml").write_text(policy_of(rules, rules // 4))
            assert console.run("policy", "apply", console.folder / "policy.toml").returncode == 0
            return work

        return prepare

    for what, pipeline, make, sizes in [
        ("a payload of 1 MB", "refund", order, (100_000, 1_000_000)),
        ("2,000 messages", "chat", chat, (200, 2000)),
        ("200 branches", "branches", items, (20, 200)),
        ("200 Send tasks", "sends", items, (20, 200)),
    ]:
        compare(f"Client, a cycle with {what}", sizes, cycle(pipeline, make))
        compare(f"Review page, with {what}", sizes, page(pipeline, make, "/reviews/{review}/"))
        compare(f"Thread page, with {what}", sizes, page(pipeline, make, "/threads/{thread}/"))
    compare("Webhook to its pause, with 1 MB", (100_000, 1_000_000), webhook)
    for what, input in [("", order(0)), (" and 1 MB", order(1_000_000))]:
        work = under_policy(lambda input=input: finish(client.start("refund", input)))
        compare(f"A cycle under 200 rules, 50 queues{what}", (20, 200), work)
    test = under_policy(lambda: console.run("policy", "test", console.folder / "policy.toml").check_returncode())
    compare("`hitl policy test`, 200 rules on all of the above", (20, 200), test)


async def wide(row):
    async with contestants.ours(config=contestants.CONFIG.with_name("wide.json")) as ours:
        await asyncio.to_thread(measure, ours.console, row)
