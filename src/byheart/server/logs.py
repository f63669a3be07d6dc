"""The server's log, on standard error. It holds no note, query or token, whatever a library or a fault says."""

import logging
import traceback
from typing import Any

_WORDED = ("byheart", "uvicorn", "psycopg.pool")  # the loggers whose messages are known to quote no request


class Discreet(logging.Formatter):
    """Keeps where an exception happened, and drops what it said."""

    def format(self, record: logging.LogRecord) -> str:
        known = record.name.startswith(_WORDED)
        lines = [record.getMessage().rstrip() if known else f"{record.name} ({record.filename}:{record.lineno})"]
        if record.exc_info and (error := record.exc_info[1]):
            lines += [*map(str.rstrip, traceback.format_tb(error.__traceback__)), type(error).__name__]
        return f"{self.formatTime(record)} {record.levelname} [{record.process}] " + "\n".join(lines)


CONFIG: dict[str, Any] = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"discreet": {"()": Discreet}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "discreet"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {"byheart": {"level": "INFO"}, "uvicorn": {"level": "INFO"}},
}
