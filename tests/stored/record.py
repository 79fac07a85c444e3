"""Stores a small installation of this version, for every later one to open: python -m tests.stored.record"""

import json
import os
from importlib.metadata import version
from pathlib import Path

from tests.support import demo, site

FOLDER = Path(__file__).parent
PROJECT = FOLDER / "project/langgraph.json"
SECRET_KEY = "the key of the stored test installations"


def record(console, folder):
    root, ana, shop = map(console.api, ("root", "ana", "shop"))
    console.run("policy", "apply", PROJECT.with_name("policy.toml")).check_returncode()
    demo.join(console, {"ana": ["finance"], "ben": ["finance"]})

    def start(pipeline, key=None, value=5):
        input = {"value": value, "messages": [{"role": "user", "content": "Hello"}]}
        return shop.start(pipeline, input, key=key or pipeline, configurable={"key": "hush"})

    threads = {name: start(name) for name in json.loads(PROJECT.read_text())["graphs"]}
    shop.until(threads["branches"], reviews=2, status="paused")
    ana.answer(threads["twice"], "first")
    ana.answer(threads["dividing"], 0)
    ana.answer(start("approval", "half approved", 5000), {"amount": 4000})
    ana.decide(start("question", "completed"))
    console.run("erase", ana.decide(start("question", "erased"))["id"]).check_returncode()
    decided = start("question", "decided")
    console.run("pipeline", "hold", "question").check_returncode()
    ana.answer(decided, "stored", wait=0)
    root.start("question", key="queued", wait=0)

    facts = {"tokens": console.tokens, "key": console.run("audit", "key").stdout.strip()}
    facts["trigger"] = json.loads(console.run("trigger", "add", "orders", "--pipeline", "approval").stdout)
    console.stop()
    folder.mkdir(exist_ok=True)
    (folder / "facts.json").write_text(json.dumps(facts, indent=2) + "\n")
    (folder / "export.jsonl").write_text(console.run("audit", "export").stdout)
    # These name the machine and its folders.
    console.sql("DELETE FROM reviews_worker; UPDATE reviews_thread SET traceback = ''")
    console.postgres("pg_dump", "--format=custom", "--no-owner", "--file", folder / "database.dump")


if __name__ == "__main__":
    site.prepare()
    os.environ["HITL_SECRET_KEY"] = SECRET_KEY
    with site.fresh_console(PROJECT) as console:
        record(console.serve(), FOLDER / version("hitl-console"))
