"""The manual's code, run as written. A block that starts with a file's name is a graph; the others use the graphs."""

import json
import re
import shlex
import subprocess
import sys
from types import SimpleNamespace

import httpx
import pytest

from tests.support import demo, site
from tests.support.console import ROOT, eventually
from tests.support.webhooks import from_github

TUTORIAL, DEPLOY = ROOT / "docs/tutorial.md", ROOT / "docs/how-to/gate-a-deploy.md"
PAGES = [TUTORIAL, *sorted(ROOT.glob("docs/how-to/*.md"))]
PRELUDE = (
    "import os\nfrom reviews.client import Client\nclient = Client(os.environ['HITL_URL'], os.environ['HITL_TOKEN'])\n"
)


def blocks(language, *pages):
    return [block for page in pages for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]


@pytest.fixture(scope="module")
def manual(django_db_setup, tmp_path_factory):
    folder, graphs = tmp_path_factory.mktemp("manual"), {}
    for block in blocks("python", *PAGES):
        if named := re.match(r"# (\w+)\.py", block):
            (folder / f"{named[1]}.py").write_text(block)
            graphs[named[1]] = f"./{named[1]}.py:graph"
    (folder / "langgraph.json").write_text(json.dumps({"graphs": graphs}))
    (folder / "policy.toml").write_text("".join(blocks("toml", TUTORIAL, DEPLOY)))
    with site.fresh_console(folder / "langgraph.json", HITL_OUTBOUND_ALLOW="127.0.0.1/32") as console:
        console.cwd = folder
        console.run("policy", "apply", "policy.toml").check_returncode()
        demo.join(console, {"ana": ["finance"], "ben": ["finance"]})
        yield console.serve()


def test_the_how_tos_work(manual):
    script = "".join(PRELUDE + block for block in blocks("python", *PAGES) if not re.match(r"# \w+\.py", block))
    assert script.count("assert ") >= 8
    env = manual.env | {"HITL_URL": manual.url, "HITL_TOKEN": manual.tokens["root"]}
    result = subprocess.run([sys.executable, "-c", script], cwd=manual.cwd, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_the_tutorials_refund_waits_for_two_people(manual):
    paused = manual.api("shop").start(**json.loads(re.search(r"-d '(.*)'", TUTORIAL.read_text())[1]))
    assert manual.api("ana").decide(paused)["status"] == "paused"
    assert manual.api("ben").decide(paused)["state"]["messages"][-1]["content"] == "Refunded 480.00 EUR on A-1001."


def test_the_deploy_is_called_back_once_and_not_on_its_authors_word(manual, receiver):
    commands = blocks("sh", DEPLOY)[0].replace("\\\n", "").replace("https://deploy.example.com/approved", receiver.url)
    hook, _ = (json.loads(manual.run(*shlex.split(line)[1:]).stdout) for line in commands.splitlines())
    push = json.dumps({"ref": "refs/heads/main", "deleted": False, "after": "6f1c2ab", "sender": {"login": "ana"}})
    with httpx.Client(base_url=manual.url, trust_env=False) as client:
        thread = from_github(client, SimpleNamespace(**hook), push, "push").json()["thread"]
    ben = manual.api("ben")
    ben.decide(manual.api("root").until(thread, reviews=1))
    paused = ben.until(thread, reviews=1)
    assert (manual.api("ana").vote(*paused["reviews"]).status_code, receiver.seen) == (403, [])
    ben.decide(paused)
    (message,) = eventually(lambda: receiver.seen)
    assert message.json["data"]["state"].items() >= {"commit": "6f1c2ab", "deploy": True}.items()


def test_links_between_pages_lead_somewhere():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]:
        for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name}: {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings], (
                    page.name
                )
