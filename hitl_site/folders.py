import contextlib
import os
import secrets
import tempfile
from pathlib import Path

import platformdirs


def data_dir() -> Path:
    return Path(os.environ.get("HITL_DATA_DIR") or platformdirs.user_data_dir("hitl-console")).expanduser().absolute()


def generated_secret(folder: Path, name: str) -> str:
    """A random value, made once however many processes ask at the same moment."""
    path = folder / name
    if not path.exists():
        folder.mkdir(0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=folder) as draft:
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.fsync(draft.fileno())
            with contextlib.suppress(FileExistsError):
                os.link(draft.name, path)
    return path.read_text().strip()
