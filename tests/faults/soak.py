"""Many threads and rival reviewers, while workers and web processes are killed or frozen and PostgreSQL is crashed."""

import itertools
import os
import random
import signal
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import httpx

from tests.faults.shapes import SHAPES, difference, drive
from tests.support import site
from tests.support.console import Api, Case, eventually, free_port

REVIEWERS = ("ana", "ben", "root")
CLIENTS = 12
FAULTS = ("kill worker", "kill web", "freeze worker", "crash database", "freeze web")
FREEZE_SECONDS = 9


class Soak:
    def __init__(self, console, seed):
        self.console, self.chance = console, random.Random(seed)
        self.ports = [console.port, free_port()]
        self.commands = {"web": [("web", "--port", str(port)) for port in self.ports], "worker": [("worker",)] * 2}
        self.parts = {kind: [self.spawn(each) for each in commands] for kind, commands in self.commands.items()}
        self.apis = {
            name: [Api(f"http://127.0.0.1:{port}", console.tokens[name]) for port in self.ports] for name in REVIEWERS
        }
        self.acknowledged = defaultdict(list)
        self.faults, self.gave_up = Counter(), []
        self.rivals = ThreadPoolExecutor(2 * CLIENTS)
        self.over = threading.Event()

    def spawn(self, command):
        process = self.console.spawn(*command, log=(log := uuid4().hex))
        process.last_words = lambda: (self.console.folder / log).read_text()[-3000:]
        return process

    def request(self, name, method, path, body, key=None):
        """Until some web process gives an answer. Only a lost connection and 503 are excused."""
        headers, deadline = {"Prefer": "wait=2"} | ({"Idempotency-Key": key} if key else {}), time.monotonic() + 120
        for api in itertools.cycle(random.sample(self.apis[name], 2)):
            assert time.monotonic() < deadline, f"no answer to {method} {path}"
            try:
                response = api.request(method, path, json=body, headers=headers, timeout=6)
                if response.status_code != 503:
                    assert response.is_success or response.status_code == 409, response.text
                    return response
            except httpx.TransportError:
                pass
            time.sleep(0.1)
        return None

    def send(self, method, path, body=None, key=None):
        if not path.endswith("/decisions"):
            return self.request("root", method, path, body, key).json()
        names = random.sample(REVIEWERS, 2)
        for name, response in zip(
            names, self.rivals.map(lambda name: self.request(name, method, path, body), names), strict=True
        ):
            if response.is_success:
                self.acknowledged[path.split("/")[2]].append(name)
        return None

    def restart_the_dead(self):
        """As a supervisor would. A process that starts while the database is down says so, and ends."""
        for kind, parts in self.parts.items():
            for which, process in enumerate(parts):
                if process.poll() is not None:
                    if process.poll() != -signal.SIGKILL and "Cannot reach the database" not in process.last_words():
                        self.gave_up.append(f"a {kind} process ended with {process.poll()}: {process.last_words()}")
                    parts[which] = self.spawn(self.commands[kind][which])

    def wreak(self):
        """One fault after another: each kind in turn, on a part and at a moment that the seed picks."""
        for fault in itertools.cycle(FAULTS):
            if self.over.wait(self.chance.uniform(0.5, 4)):
                return
            self.restart_the_dead()
            verb, kind = fault.split()
            self.faults[fault] += 1
            if kind == "database":
                pid = Path(os.environ["HITL_DATA_DIR"], "postgres/cluster/data/postmaster.pid").read_text().split()[0]
                os.kill(int(pid), signal.SIGQUIT)  # No checkpoint and no goodbye: it restarts through crash recovery.
                continue
            which = self.chance.randrange(2)
            process = self.parts[kind][which]
            if verb == "kill":
                process.kill()
                process.wait()
                self.restart_the_dead()
            else:
                process.suspend()
                self.over.wait(FREEZE_SECONDS)
                process.resume()


def run(*, threads, seed=1, report=lambda line: None):
    """The faults that were thrown, and whatever went wrong. One client stays until each kind has been thrown."""
    with site.fresh_console() as console, ThreadPoolExecutor(CLIENTS + 1) as pool:
        soak, wrong, numbers = Soak(console, seed), [], itertools.count()
        eventually(console.is_ready, 90)
        # A repeat of a next turn whose reply was lost would rightly be another turn, so these take only one.
        shapes = [shape for shape in SHAPES if shape.turns == 1]
        expected = [drive(shape, soak.send, Case(console)) for shape in shapes]

        def client(stays):
            while (number := next(numbers)) < threads or (
                stays and len(soak.faults) < len(FAULTS) and not chaos.done()
            ):
                at = number % len(shapes)
                if differs := difference(drive(shapes[at], soak.send, Case(console), seconds=180), expected[at]):
                    wrong.append(f"{shapes[at].pipeline}: {differs}")
                if number % 250 == 249:
                    report(f"  {number + 1} threads, {soak.faults.total()} faults, {len(wrong)} wrong")

        chaos = pool.submit(soak.wreak)
        try:
            for each in [pool.submit(client, stays=at == 0) for at in range(CLIENTS)]:
                each.result()
        finally:
            soak.over.set()
        chaos.result()
        eventually(lambda: soak.restart_the_dead() or console.is_ready(), 60)
        stored = dict(console.sql('SELECT review_id::text, array_agg("by") FROM reviews_decision GROUP BY 1'))
        wrong += [
            f"review {review} was acknowledged to {names}, but holds {stored.get(review)}"
            for review, names in soak.acknowledged.items()
            if stored.get(review) != names
        ]
        wrong += [
            f"{n} threads are {s}"
            for s, n in console.sql(
                "SELECT status, count(*) FROM reviews_thread WHERE status <> 'completed' GROUP BY 1"
            )
        ]
        wrong += soak.gave_up
        report(f"  {len(soak.acknowledged)} decisions acknowledged; faults: {dict(soak.faults)}")
        return soak.faults, wrong
