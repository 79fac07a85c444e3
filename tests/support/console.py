"""A running console, and the people and programs that use it."""

import json
import os
import signal
import socket
import subprocess
import sys
import tempfile
import time
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

import httpx
import psutil
import psycopg
from standardwebhooks import Webhook

from tests.support.forks import Fork

ROOT = Path(__file__).parents[2]
PROJECT = ROOT / "tests/project/langgraph.json"
HITL = [sys.executable, "-P", "-m", "hitl_site"]
PASSWORD = "correct horse battery"
CAST = {"root": "admin", "ana": "reviewer", "ben": "reviewer", "iris": "auditor", "shop": "service", "crm": "service"}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def eventually(check, seconds=20):
    """The first true result of `check`."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still {result!r} after {seconds} s"
        time.sleep(0.03)
    return result


def signed(secret, body, id=None, at=None):
    id, at = id or f"msg_{uuid4().hex}", at or datetime.now(UTC)
    signature = Webhook(secret).sign(id, at, body)
    return {"webhook-id": id, "webhook-timestamp": str(int(at.timestamp())), "webhook-signature": signature}


class Api(httpx.Client):
    """One account's view of the API. The short methods wait for the thread to rest, and insist on success."""

    def __init__(self, url, token):
        headers = {"Authorization": f"Bearer {token}"}
        super().__init__(base_url=f"{url}/api/v1", headers=headers, timeout=70, verify=False, trust_env=False)
        self.token = token

    def ok(self, method, path, body=None, wait=30, **options):
        response = self.request(method, path, json=body, headers={"Prefer": f"wait={wait}"}, **options)
        assert response.is_success, response.text
        return response.json()

    def start(self, pipeline, input=None, wait=30, **fields):
        return self.ok(
            "POST", "/threads", {"pipeline": pipeline, "input": {} if input is None else input, **fields}, wait
        )

    def thread(self, thread, wait=30):
        return self.ok("GET", f"/threads/{thread if isinstance(thread, str) else thread['id']}", wait=wait)

    def review(self, review):
        return self.ok("GET", f"/reviews/{review['id']}")

    def act(self, thread, action, wait=30, **body):
        return self.ok("POST", f"/threads/{thread['id']}/{action}", body or None, wait)

    def events(self, thread):
        return self.ok("GET", "/audit", params={"thread": thread["id"], "limit": 1000})["items"]

    def vote(self, review, verdict="approve", **fields):
        """The raw response."""
        return self.post(
            f"/reviews/{review['id']}/decisions", json={"digest": review["digest"], "verdict": verdict, **fields}
        )

    def decide(self, paused, verdict="approve", wait=30, **fields):
        """Decide a review, or a thread's only one. Returns the review's thread."""
        (review,) = paused.get("reviews", [paused])
        body = {"digest": review["digest"], "verdict": verdict, **fields}
        return self.ok("POST", f"/reviews/{review['id']}/decisions", body, wait)["thread"]

    def answer(self, paused, value, **fields):
        return self.decide(paused, "answer", value=value, **fields)

    def until(self, thread, *, status=None, reviews=None):
        def reached():
            now = self.thread(thread, wait=0)
            return now if status in (None, now["status"]) and reviews in (None, len(now["reviews"])) else None

        return eventually(reached)


class Console:
    """`database` is one of the test run's PostgreSQL, with the cast's accounts and tokens in it.

    Its commands are forked, which is quick. With `program=HITL` each starts afresh, as a user's does.
    """

    _probe = httpx.Client(verify=False, trust_env=False, headers={"Connection": "close"})

    def __init__(self, database, tokens, config=PROJECT, program=None, **env):
        self.port, self.tokens, self.database = free_port(), tokens, database
        self.url = f"http://127.0.0.1:{self.port}"
        self.folder = Path(tempfile.mkdtemp(dir=os.environ["HITL_DATA_DIR"]))
        url = f"postgresql://hitl@{quote(database['host'], safe='')}:{database['port']}/{database['dbname']}"
        ours = {"HITL_DATABASE_URL": url, "HITL_CONFIG": str(config), "WORLD": str(self.folder)}
        self.env = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"} | ours | env
        self.program, self.cwd, self.processes = program, ROOT, []
        self.api = cache(lambda name: Api(self.url, self.tokens[name]))

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.stop()

    def spawn(self, *arguments, program=None, log="log", **env):
        path, env = self.folder / log, self.env | env
        with path.open("a") as output:
            if program := program or self.program:
                process = psutil.Popen([*program, *arguments], cwd=self.cwd, env=env, stdout=output, stderr=output)
            else:
                process = Fork(arguments, self.cwd, env, os.devnull, path, path)
        self.processes.append(process)
        return process

    def serve(self, workers=1):
        """`hitl serve` if there is a `program`. Otherwise its parts, which nothing restarts."""
        if self.program:
            self.server = self.spawn("serve", "--port", str(self.port), "--workers", str(workers))
            started = [self.server]
        else:
            commands = [("web", "--port", str(self.port)), *[("worker",)] * workers]
            started = [self.spawn(*each, HITL_URL=self.env.get("HITL_URL", self.url)) for each in commands]
        eventually(lambda: any(each.poll() is not None for each in started) or self.is_ready(), 90)
        assert all(each.poll() is None for each in started), self.log
        return self

    def is_ready(self, path="/readyz"):
        try:
            return self._probe.get(self.url + path).is_success
        except httpx.TransportError:
            return False

    def part(self, name):
        """A live web or worker process."""
        if self.program:
            return next((each for each in self.server.children() if name in each.cmdline()), None)
        return next((each for each in self.processes if name in each.arguments and each.poll() is None), None)

    def keep_a_worker(self):
        return self.part("worker") or self.spawn("worker", HITL_URL=self.url)

    def stop(self):
        running, self.processes = [each for each in self.processes if each.poll() is None], []
        for process in running:
            process.terminate()
            process.send_signal(signal.SIGCONT)
        for process in running:
            process.wait(45)

    def run(self, *arguments, input="", **env):
        env = self.env | env
        if self.program:
            command = [*self.program, *arguments]
            return subprocess.run(
                command, cwd=self.cwd, env=env, input=input, capture_output=True, text=True, timeout=90
            )
        files = [self.folder / uuid4().hex for _ in range(3)]
        files[0].write_text(input, newline="")
        code = Fork(arguments, self.cwd, env, *files).wait(90)
        return subprocess.CompletedProcess(arguments, code, *(each.read_text() for each in files[1:]))

    def postgres(self, program, *arguments):
        """Run one of PostgreSQL's own programs on this database."""
        result = self.run("database", program, *arguments)
        assert result.returncode == 0, result.stderr

    def sql(self, query, *params):
        with psycopg.connect(**self.database, autocommit=True) as connection:
            cursor = connection.execute(query, params or None)
            return cursor.fetchall() if cursor.description is not None else None

    @property
    def log(self):
        return (self.folder / "log").read_text()

    def effects(self, thread):
        """What the thread's nodes did to the outside world, in order."""
        path = self.folder / f"{thread['id']}.effects"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def set(self, thread, name, value=True):
        """Change the outside world, as the thread's nodes see it."""
        draft = self.folder / uuid4().hex
        draft.write_text(json.dumps(value))
        draft.rename(self.folder / f"{thread['id']}.{name}")


class Case(dict):
    """A corner of the test graphs' world, which can be set up before a thread starts and which its branches share."""

    def __init__(self, console):
        super().__init__(id=uuid4().hex)
        self.console = console

    def start(self, pipeline, input=None, **fields):
        return self.console.api("root").start(pipeline, input, configurable={"case": self["id"]}, **fields)

    def set(self, name, value=True):
        self.console.set(self, name, value)

    @property
    def effects(self):
        return self.console.effects(self)


def titles(thread):
    return [review["title"] for review in thread["reviews"]]


def titled(thread, title):
    (review,) = (each for each in thread["reviews"] if each["title"] == title)
    return review


def refusal(response):
    """The status and code of a problem document."""
    assert response.headers["Content-Type"] == "application/problem+json", response.text
    return response.status_code, response.json()["code"]
