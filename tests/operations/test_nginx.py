import json
import os
import re
import shutil
import socket
import ssl
import subprocess

import httpx
import pytest
from websockets.sync.client import connect

from tests.support import demo
from tests.support.console import ROOT, eventually, free_port

NGINX = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")


@pytest.mark.skipif(not NGINX and not os.environ.get("CI"), reason="nginx is not installed")
def test_the_guides_nginx_block_carries_a_login_and_a_socket_over_tls(fresh_console, tmp_path, request):
    port = free_port()
    url = f"https://127.0.0.1:{port}"
    console = fresh_console(demo.CONFIG, HITL_URL=url, HITL_PROXIES="1").serve()
    certificate = "req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out cert.pem -subj /CN=test -addext"
    subprocess.run(["openssl", *certificate.split(), "subjectAltName=IP:127.0.0.1"], cwd=tmp_path, check=True)
    block = re.search(r"```nginx\n(.*?)```", (ROOT / "docs/deployment.md").read_text(), re.S)[1]
    for theirs, ours in {
        "443": f"127.0.0.1:{port}",
        "http://127.0.0.1:8000": console.url,
        "/etc/ssl/console/": "",
    }.items():
        block = block.replace(f" {theirs}", f" {ours}")
    scratch = "".join(f"{each}_temp_path {each};" for each in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    frame = f"daemon off; master_process off; pid pid; events {{}} http {{ access_log off; {scratch}\n{block} }}"
    (tmp_path / "nginx.conf").write_text(frame)
    nginx = subprocess.Popen([NGINX, "-p", tmp_path, "-c", tmp_path / "nginx.conf", "-e", "stderr"])
    request.addfinalizer(lambda: (nginx.terminate(), nginx.wait()))

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    eventually(is_listening)
    trust = ssl.create_default_context(cafile=tmp_path / "cert.pem")
    visitor = {"transport": httpx.HTTPTransport(verify=trust), "headers": {"X-Forwarded-For": "made-up"}}
    iris = demo.Visitor(url, "iris", **visitor)
    assert all(cookie.secure for cookie in iris.cookies.jar)
    assert iris.page("/audit/sealed.jsonl").count('"data":{"account":"iris","address":"127.0.0.1"}') == 1
    cookie = {"Cookie": f"hitl_session={iris.cookies['hitl_session']}"}
    with connect(
        f"wss://127.0.0.1:{port}/ws/reviews/", ssl=trust, origin=url, additional_headers=cookie, proxy=None
    ) as live:
        assert json.loads(live.recv(20)) == {"type": "ready"}
        (review,) = console.api("shop").start("refund", demo.REFUND)["reviews"]
        assert json.loads(live.recv(20))["review"] == review["id"]
    assert review["url"].startswith(url)
