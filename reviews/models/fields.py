import base64
import functools
import re
from typing import TYPE_CHECKING, Any
from uuid import UUID

import orjson
from cryptography.fernet import Fernet
from django.conf import settings
from django.db import models
from django.db.models.expressions import RawSQL
from django.utils.crypto import salted_hmac
from uuid_utils.compat import uuid7

from reviews import jsondata

if TYPE_CHECKING:
    AnyField = models.Field[Any, Any]
else:
    AnyField = models.Field


def new_id() -> UUID:
    """Ordered by time, so that new rows land at the end of their index and an id can serve as a cursor."""
    return uuid7()


class Document(AnyField):
    """JSON kept as text. jsonb would reorder keys, rewrite numbers and refuse NUL: reviewers see what was sent."""

    empty_strings_allowed = False

    def db_type(self, connection: Any) -> str:
        return "text"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> str | None:
        return None if value is None else self.encode(orjson.dumps(value))

    def from_db_value(self, value: str | None, expression: Any, connection: Any) -> Any:
        return None if value is None else orjson.loads(self.decode(value))

    def encode(self, json: bytes) -> str:
        return json.decode()

    def decode(self, stored: str) -> str | bytes:
        return stored


class Secret(Document):
    """JSON encrypted under a key that is derived from the site's secret key."""

    def encode(self, json: bytes) -> str:
        return _cipher(settings.SECRET_KEY).encrypt(json).decode()

    def decode(self, stored: str) -> bytes:
        return _cipher(settings.SECRET_KEY).decrypt(stored)


@functools.cache
def _cipher(secret_key: str) -> Fernet:
    key = salted_hmac("reviews.Secret", "", secret_key, algorithm="sha256").digest()
    return Fernet(base64.urlsafe_b64encode(key))


class Words(AnyField):
    """A full-text index of any JSON value. `field__matches=text` needs each word of the text, as a prefix."""

    def db_type(self, connection: Any) -> str:
        return "tsvector"

    @staticmethod
    def of(value: Any, most_bytes: int = 200_000) -> str:
        text = re.sub(r"\\(?:u[0-9a-f]{4}|.)", " ", jsondata.canonical(value)[:most_bytes].decode(errors="ignore"))
        return " ".join(dict.fromkeys(_words(text) + _words(_plain_numbers(text))))

    @classmethod
    def extended(cls, column: str, value: Any) -> RawSQL:
        """The column with some more words, for as long as that keeps it under PostgreSQL's limit of 1 MB."""
        sql = f"CASE WHEN octet_length({column}::text) < 800000 THEN {column} || %s::tsvector ELSE {column} END"
        return RawSQL(sql, [cls.of(value, 50_000)])


@Words.register_lookup
class Matches(models.Lookup):
    lookup_name = "matches"

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, params = self.process_lhs(compiler, connection)
        prefixes = (f"{word}:*" for word in _words(_plain_numbers(self.rhs))[:20])
        return f"{column} @@ %s::tsquery", (*params, " & ".join(prefixes))


def _plain_numbers(text: str) -> str:
    """Pages show 1,250.50 and 400.00 where the data holds 1250.5 and 400."""
    return re.sub(r"(?<=\d),(?=\d{3})|(?<=\d)\.0+\b|(?<=\.\d)0\b", "", text)


def _words(text: str) -> list[str]:
    return list(dict.fromkeys(word[:60] for word in re.findall(r"[^\W_]+", text.casefold())))
