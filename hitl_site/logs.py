"""Log lines, as text or as JSON. They carry ids, and never what a graph or a person wrote."""

import json
import logging
import traceback
from datetime import UTC, datetime


class Formatter(logging.Formatter):
    def __init__(self, *, as_json: bool, error_text: bool = False) -> None:
        super().__init__()
        self.as_json, self.error_text = as_json, error_text

    def format(self, record: logging.LogRecord) -> str:
        at, message = datetime.fromtimestamp(record.created, UTC).isoformat(), record.getMessage()
        fields = {name: value for name, value in getattr(record, "ids", {}).items() if value}
        if record.exc_info and (error := record.exc_info[1]):
            # An error's text often quotes the value that caused it.
            fields["error"] = f"{type(error).__name__}: {error}" if self.error_text else type(error).__name__
            fields["stack"] = "Traceback:\n" + "".join(traceback.format_tb(error.__traceback__))
        if self.as_json:
            line = {"at": at, "level": record.levelname.lower(), "logger": record.name, "process": record.process}
            return json.dumps(line | {"message": message} | fields, default=str)
        pairs = "".join(f" {name}={value}" for name, value in fields.items())
        return f"{at} {record.levelname} {record.name}: {message}{pairs}"
