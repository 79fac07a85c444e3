"""The product's own settings, on a private PostgreSQL that lasts for one test run."""

import atexit
import os
import shutil
import tempfile

for name in [each for each in os.environ if each.startswith("HITL_")]:
    del os.environ[name]
os.environ["HITL_DATA_DIR"] = tempfile.mkdtemp(prefix="hitl tests ")
atexit.register(shutil.rmtree, os.environ["HITL_DATA_DIR"], ignore_errors=True)

from hitl_site.settings import *  # noqa: E402, F403
