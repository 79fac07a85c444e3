"""`hitl` in a real process, forked from one that has imported its libraries. Importing them is most of a short test."""

import multiprocessing
import os
import signal
import sys

from django.contrib.auth.hashers import PBKDF2PasswordHasher

LIBRARIES = """
    autobahn.twisted.websocket babel.numbers cel_expr_python.cel cryptography.x509 django.contrib.admin django.test
    fido2.server httpx jsonschema langchain.agents.middleware langgraph.checkpoint.postgres.aio
    langgraph.store.postgres markdown_it procrastinate prometheus_client pytest requests twisted.web.server
"""
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload([__name__, *LIBRARIES.split()])


def cheapen_passwords():
    PBKDF2PasswordHasher.iterations = 1000


def _hitl(arguments, cwd, env, input, output, errors):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for number, path in enumerate([output, errors], 1):
        os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND), number)
    sys.argv, sys.stdin = ["hitl", *map(str, arguments)], os.fdopen(os.open(input, os.O_RDONLY))
    cheapen_passwords()
    from hitl_site.cli import main

    main()


class Fork:
    """As much of `psutil.Popen` as the tests use. `files` are the paths of its input, output and errors."""

    def __init__(self, arguments, cwd, env, *files):
        self.arguments, self.process = arguments, CONTEXT.Process(target=_hitl, args=(arguments, cwd, env, *files))
        self.process.start()
        self.pid, self.terminate, self.kill = self.process.pid, self.process.terminate, self.process.kill

    def poll(self):
        return self.process.exitcode

    def wait(self, timeout=None):
        self.process.join(timeout)
        assert self.poll() is not None, f"hitl {self.arguments} still runs after {timeout} s"
        return self.poll()

    def send_signal(self, number):
        if self.poll() is None:
            os.kill(self.pid, number)

    def suspend(self):
        self.send_signal(signal.SIGSTOP)

    def resume(self):
        self.send_signal(signal.SIGCONT)
