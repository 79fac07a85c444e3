"""The how-tos' code, run as written. A block that starts with a file's name is a graph; the others use the graphs."""

import json
import re
import subprocess
import sys

from tests.support.console import ROOT

PAGES = sorted(ROOT.glob("docs/how-to/*.md"))
PRELUDE = (
    "import os\nfrom reviews.client import Client\nclient = Client(os.environ['HITL_URL'], os.environ['HITL_TOKEN'])\n"
)


def test_the_how_tos_work(fresh_console, tmp_path):
    graphs, script = {}, ""
    for page in PAGES:
        for block in re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL):
            if named := re.match(r"# (\w+)\.py", block):
                (tmp_path / f"{named[1]}.py").write_text(block)
                graphs[named[1]] = f"./{named[1]}.py:graph"
            else:
                script += PRELUDE + block
    assert min(len(graphs), script.count("assert ")) >= 8
    (tmp_path / "langgraph.json").write_text(json.dumps({"graphs": graphs}))
    (tmp_path / "run.py").write_text(script)
    console = fresh_console(tmp_path / "langgraph.json").serve()
    env = console.env | {"HITL_URL": console.url, "HITL_TOKEN": console.tokens["root"]}
    result = subprocess.run([sys.executable, "run.py"], cwd=tmp_path, env=env, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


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
