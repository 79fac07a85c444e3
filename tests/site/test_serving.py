"""`hitl serve` and the private PostgreSQL, as an operator meets them."""

import contextlib
import json
import re
import signal
import socket
import stat
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor

import httpx
import psutil
import pytest

from tests.support import demo
from tests.support.console import HITL, ROOT, Api, Console, eventually, refusal, signed


@pytest.fixture
def private(tmp_path):
    """No HITL_DATABASE_URL, and a data folder that does not exist yet, below one that only its owner may enter."""
    tmp_path.chmod(0o700)
    data = tmp_path / "my data" / ("long " * 25).strip()
    with Console(
        {"host": "", "port": 0, "dbname": ""}, {}, program=HITL, HITL_DATABASE_URL="", HITL_DATA_DIR=str(data)
    ) as console:
        console.data = data
        yield console
    assert stat.S_IMODE(tmp_path.stat().st_mode) == 0o700


def database_processes(console):
    keepers = [
        each
        for each in psutil.process_iter(["cmdline"])
        if str(console.data / "postgres") in (each.info["cmdline"] or ())
    ]
    return [each for keeper in keepers for each in (keeper, *keeper.children(recursive=True))]


def alive(processes):
    def is_alive(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(is_alive, processes))


def test_several_first_commands_at_once_share_one_server_and_leave_none(private):
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda name: private.run("adduser", name, "--role", "service"), "abc"))
    assert [(each.returncode, each.stderr) for each in results] == [(0, "")] * 3
    assert "already an account" in private.run("adduser", "A", "--role", "admin").stderr
    assert alive(database_processes(private)) == []
    assert stat.S_IMODE((private.data / "secret-key").stat().st_mode) == 0o600


def test_serve_restarts_what_dies_and_leaves_nothing_behind(private):
    private.run("adduser", "ana", "--role", "reviewer")
    ana = Api(private.url, private.run("token", "ana", "--decide").stdout.strip())
    private.serve()
    assert [each.laddr.ip for each in private.server.net_connections() if each.status == "LISTEN"] == ["127.0.0.1"]
    paused = ana.start("successive")
    rival = private.run("serve", "--port", "0", HITL_CONFIG=str(demo.CONFIG))
    assert (rival.returncode, "its own HITL_DATA_DIR" in rival.stderr) == (1, True)

    for part in (private.part("web"), private.part("worker")):
        part.kill()
        part.wait(20)
    eventually(private.is_ready, 60)
    paused = ana.answer(paused, 1)

    keeper, postmaster = database_processes(private)[:2]
    keeper.suspend()
    postmaster.send_signal(signal.SIGQUIT)
    eventually(lambda: not alive([postmaster]))
    assert (refusal(ana.get("/threads")), private.is_ready(), private.is_ready("/healthz")) == (
        (503, "unavailable"),
        False,
        True,
    )
    keeper.resume()
    eventually(private.is_ready, 60)

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGKILL):
        everything = [*private.server.children(recursive=True), *database_processes(private)]
        private.server.send_signal(number)
        assert private.server.wait(45) == (-number if number == signal.SIGKILL else 0)
        eventually(lambda gone=everything: not alive(gone), 40 if number == signal.SIGKILL else 0)
        private.serve()
    assert ana.answer(paused, 2)["state"]["log"] == [["a", 1], ["b", 2]]


def test_what_stops_serve_is_named_without_a_traceback(console, tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        unreachable = f"postgresql://me:hunter2@127.0.0.1:{closed.getsockname()[1]}/hitl"
        for arguments, env, words in [
            (["--port", str(console.port)], {}, "Address already in use"),
            (["--port", "0"], {"HITL_DATABASE_URL": unreachable}, "Cannot reach the database"),
            ([], {"HITL_DATABASE_URL": "mysql://me:hunter2@localhost/hitl"}, "HITL_DATABASE_URL must be like"),
            ([], {"HITL_CONFIG": str(tmp_path / "langgraph.json")}, "hitl init"),
            ([], {"HITL_URL": "example.com"}, "HITL_URL must be like"),
        ]:
            result = console.run("serve", *arguments, **env)
            assert (result.returncode, words in result.stderr) == (1, True), result.stderr
            assert not re.search("Traceback|hunter2", result.stderr)


def test_several_processes_may_migrate_at_once(fresh_console):
    console = fresh_console(template="template0", program=HITL)
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda _: console.run("migrate"), range(3)))
    assert [(each.returncode, each.stderr) for each in results] == [(0, "")] * 3
    assert sum("Applying reviews.0001" in each.stdout for each in results) == 1
    assert console.run("makemigrations", "--check", "--dry-run").returncode == 0


def test_the_demo_opens_on_a_full_inbox_and_prints_a_command_that_adds_to_it(private):
    private.spawn("demo", "--port", str(private.port))
    command = eventually(lambda: re.search(r"HITL_DATA_DIR=.*--fire.*", private.log), 90)[0]
    token = private.run("token", "ana", HITL_DATA_DIR=str(private.data / "demo")).stdout.strip()
    ana = Api(private.url, token)
    reviews = ana.ok("GET", "/reviews")["items"]
    assert {each["pipeline"] for each in reviews} >= {"refund", "email", "sql_change"}
    assert {each["kind"] for each in reviews} == {"question", "approval", "tool_calls", "before"}
    assert ana.start("canary")["reviews"][0]["kind"] == "after"
    assert len(ana.start("support_agent_per_call", {"messages": ["Charged twice"]})["reviews"]) == 2
    assert "-> 202" in subprocess.run(command, shell=True, env=private.env, capture_output=True, text=True).stdout
    eventually(lambda: ana.ok("GET", "/reviews", params={"q": "kettle"})["items"])
    assert not (private.data / "postgres").exists()


def test_the_readmes_graph_reaches_its_first_approval_from_a_wheel(private, tmp_path):
    """The wheel is installed alone, in an environment that borrows this one's dependencies but not the checkout."""
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "env"], check=True)
    install = [
        "--python",
        tmp_path / "env/bin/python",
        "install",
        "-q",
        "--no-deps",
        "--no-index",
        *tmp_path.glob("*.whl"),
    ]
    subprocess.run([sys.executable, "-m", "pip", *install], check=True)
    (packages,) = tmp_path.glob("env/lib/*/site-packages")
    assert {each.name for each in packages.iterdir() if "-" not in each.name} == {"hitl_site", "reviews"}
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    readme = (ROOT / "README.md").read_text()
    (tmp_path / "graph.py").write_text(re.search(r"```python\n(.*?)```", readme, re.DOTALL)[1])
    (tmp_path / "langgraph.json").write_text(re.search(r"```json\n(.*?)```", readme, re.DOTALL)[1])
    private.program, private.cwd = [tmp_path / "env/bin/hitl"], tmp_path
    private.env |= {"HITL_CONFIG": "", "PYTHONPATH": ""}
    private.run("adduser", "me", "--role", "admin", "--password-stdin", input="a long password\n")
    me = Api(private.url, private.run("token", "me", "--decide").stdout.strip())
    trigger = json.loads(private.run("trigger", "add", "refunds", "--pipeline", "refund").stdout)
    private.serve()
    body = '{"amount": 120}'
    paused = me.thread(
        httpx.post(private.url + trigger["path"], content=body, headers=signed(trigger["secret"], body)).json()[
            "thread"
        ]
    )
    login = httpx.get(private.url, follow_redirects=True)
    assets = re.findall(r'"(/static/[^"]+)"', login.text)
    assert assets
    assert all(httpx.get(private.url + each).is_success for each in assets)
    private.stop()
    private.serve()
    assert me.decide(paused)["state"] == {"amount": 120, "paid": True}


def test_init_writes_the_readmes_project_and_doctor_says_what_is_wrong_with_one(fresh_console, tmp_path):
    console = fresh_console(tmp_path / "langgraph.json")
    assert [console.run("init", tmp_path).returncode for _ in range(2)] == [0, 1]
    assert all(
        (tmp_path / name).read_text() in (ROOT / "README.md").read_text() for name in ("graph.py", "langgraph.json")
    )
    console.run("trigger", "add", "refunds", "--pipeline", "refund")
    (tmp_path / "policy.toml").write_text('[[rules]]\nname = "typo"\nwhen = \'pipeline in ["refund", "refnud"]\'')
    assert "'refnud', which is not" in console.run("policy", "apply", tmp_path / "policy.toml").stderr
    well = console.run("doctor")
    assert (well.returncode, well.stdout.count("which is not among")) == (0, 1)
    (tmp_path / "graph.py").write_text("import not_installed")
    ill = console.run("doctor", HITL_SECRET_KEY="another")
    assert (ill.returncode, ill.stdout.count("FAULT"), ill.stderr) == (1, 2, "")
    assert all(words in ill.stdout for words in ("HITL_SECRET_KEY", "./graph.py:graph", "pip install"))
    assert console.run("--help").stdout.split()[3] == "demo"
