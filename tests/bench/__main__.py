"""The benchmarks: `make bench`, or `make bench ARGS="cycles pending"` for some. It prints a Markdown table."""

import argparse

import uvloop

from tests.support import site

site.prepare()

from tests.bench import capacity, cycles, inboxes, scale, wide  # noqa: E402

BENCHMARKS = {
    each.__name__: each
    for each in (
        cycles.cycles,
        cycles.pending,
        capacity.sockets,
        inboxes.inboxes,
        capacity.slow_models,
        capacity.backlog,
        capacity.memory,
        capacity.startup,
        capacity.scale_out,
        wide.wide,
        scale.scale,
        scale.audit,
    )
}


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
names = parser.parse_args().names or BENCHMARKS
if unknown := set(names) - set(BENCHMARKS):
    parser.error(f"there is no benchmark named {min(unknown)}")
row("Measure", "Result", "Detail")
row("---", "---", "---")
for name in names:
    uvloop.run(BENCHMARKS[name](row))
