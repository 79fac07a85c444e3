"""The `hitl` command."""

import gc
import io
import os
import sys
from importlib.metadata import version

import django
from django.core.exceptions import ImproperlyConfigured
from django.core.management import execute_from_command_line, get_commands, load_command_class

from hitl_site.folders import data_dir
from reviews import demo
from reviews.database import OUTAGES
from reviews.errors import Refusal

FIRST = ("demo", "init", "doctor", "serve", "adduser", "token", "trigger")


def _help() -> str:
    django.setup()
    ours = {name: app for name, app in sorted(get_commands().items()) if app in ("hitl_site", "reviews")}
    described = {name: load_command_class(ours[name], name).help for name in [*FIRST, *ours]}
    lines = [f"  {name:16}{words}" for name, words in described.items() if words]
    ending = "`hitl COMMAND --help` says more. Django's own commands work too: `hitl help --commands` lists them."
    return "\n".join(["Usage: hitl COMMAND", "", *lines, "", ending])


def main() -> None:
    gc.set_threshold(20_000)  # By default Python collects several times in each request, and finds nothing.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    os.environ["DJANGO_SETTINGS_MODULE"] = "hitl_site.settings"
    if sys.argv[1:2] == ["demo"]:
        # Before the settings are read, so that the demo can never reach a real installation's data or mailboxes.
        folder = data_dir() / "demo"
        for name in [each for each in os.environ if each.startswith("HITL_")]:
            del os.environ[name]
        os.environ.update(HITL_DATA_DIR=str(folder), HITL_CONFIG=str(demo.CONFIG))
    try:
        import hitl_site.settings  # noqa: F401  Django would hide a bad setting behind "Unknown command".

        if sys.argv[1:] in ([], ["help"], ["--help"], ["-h"]):
            print(_help())
        elif sys.argv[1:] == ["--version"]:
            print(version("hitl-console"))
        else:
            execute_from_command_line(["hitl", *sys.argv[1:]])
    except (Refusal, ImproperlyConfigured) as error:
        sys.exit(f"hitl: {error}")
    except PermissionError as error:
        sys.exit(f"hitl: {error}. Run this as its owner, or set HITL_DATA_DIR to a folder of your own.")
    except OUTAGES as error:
        sys.exit(f"hitl: Cannot reach the database. Check HITL_DATABASE_URL, and that PostgreSQL runs.\n{error}")
    except KeyboardInterrupt:
        sys.exit(130)
