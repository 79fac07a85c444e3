"""Log lines as JSON. They carry ids, and never what a graph or a person wrote."""

import json
import logging
import traceback
from datetime import UTC, datetime


class JsonFormatter(logging.Formatter):
    def __init__(self, *, error_text: bool = False) -> None:
        super().__init__()
        self.error_text = error_text

    def format(self, record: logging.LogRecord) -> str:
        line: dict[str, object] = {
            "at": datetime.fromtimestamp(record.created, UTC).isoformat(),
            "level": record.levelname.lower(),
        }
        line |= {"logger": record.name, "process": record.process, "message": record.getMessage()}
        if isinstance(record.args, tuple) and str(record.msg).startswith("Thread %s"):
            line["thread"] = record.args[0]
        line |= getattr(record, "ids", {})
        if record.exc_info and (error := record.exc_info[1]):
            # An error's text often quotes the value that caused it.
            line["error"] = f"{type(error).__name__}: {error}" if self.error_text else type(error).__name__
            line["stack"] = "".join(traceback.format_tb(error.__traceback__))
        return json.dumps(line, default=str)
