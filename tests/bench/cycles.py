"""Throughput beside the peer and the floor, in alternating rounds."""

import asyncio
import itertools
import statistics
import time

from tests.bench import contestants

ROUNDS = 5


async def spread(work, count, clients):
    """Do `work(1)` to `work(count)`, so many at a time. Returns the seconds taken."""
    numbers, began = iter(range(1, count + 1)), time.perf_counter()

    async def client():
        for number in numbers:
            await work(number)

    await asyncio.gather(*(client() for _ in range(clients)))
    return time.perf_counter() - began


async def rate(contestant, clients, seconds, **input):
    """Cycles a second, and milliseconds of CPU for each."""
    numbers, began, cpu = itertools.count(1), time.perf_counter(), contestants.cpu_seconds()

    async def client():
        while time.perf_counter() - began < seconds:
            await contestant.cycle(next(numbers), **input)

    await asyncio.gather(*(client() for _ in range(clients)))
    done = next(numbers) - 1
    return done / (time.perf_counter() - began), 1000 * (contestants.cpu_seconds() - cpu) / done


def median_ratio(ours, theirs):
    return statistics.median(a / b for a, b in zip(ours, theirs, strict=True))


async def cycles(row):
    async with contestants.ours() as ours, contestants.aegra() as aegra, contestants.bare() as bare:
        ours.console.run("policy", "apply", contestants.CONFIG.with_name("policy.toml")).check_returncode()
        assert (await ours.pause(1))["rule"] == "refunds"
        field = (ours, aegra, bare)
        for each in field:
            await spread(each.cycle, 100, 16)
        for clients in (1, 16, 64):
            rounds = [[await rate(each, clients, 4) for each in field] for _ in range(ROUNDS)]
            rates, cpu = ([[result[at][part] for result in rounds] for at in range(3)] for part in (0, 1))
            row(
                f"Cycles a second, {clients} at a time",
                f"{median_ratio(*rates[:2]):.1f}x Aegra, {median_ratio(*rates[::2]):.0%} of the floor",
                "; ".join(
                    f"{each.name} {statistics.median(rates[at]):.0f}/s at {statistics.median(cpu[at]):.0f} ms of CPU"
                    for at, each in enumerate(field)
                ),
            )


async def pending(row):
    async def timed(contestant):
        began = time.perf_counter()
        for _ in range(5):
            assert len({payload["amount"] for payload in await contestant.pending(25)}) == 25
        return (time.perf_counter() - began) * 200

    async with contestants.ours() as ours, contestants.aegra() as aegra:
        for each in (ours, aegra):
            await spread(each.pause, 3000, 16)
        mine, theirs = zip(*[(await timed(ours), await timed(aegra)) for _ in range(ROUNDS)], strict=True)
        detail = f"{statistics.median(mine):.1f} ms against {statistics.median(theirs):.0f} ms"
        row("25 pending reviews, of 3,000", f"{median_ratio(theirs, mine):.0f}x faster than Aegra", detail)
