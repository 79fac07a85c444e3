"""Statements that every start and every decision runs, compiled once by Django and planned once by PostgreSQL.

Building and planning such a statement costs several times as much as running it. Everything else uses the ORM as usual.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, Generic, TypeVar

import psycopg
from django.db import connections
from django.db.models import Expression, Field, Lookup, Model, QuerySet
from django.db.models.base import ModelState
from django.db.models.expressions import RawSQL

Row = TypeVar("Row", bound=Model)
Statement = tuple[str, list[Any]]


def execute(sql: str, params: Any = None) -> psycopg.Cursor[Any]:
    """On Django's own connection, and so inside its transaction."""
    connection = connections["default"]
    if connection.connection is None:
        connection.ensure_connection()
    with connection.wrap_database_errors:
        return psycopg.Cursor(connection.connection).execute(sql.encode(), params, prepare=True)


def select(model: type[Row], sql: str, params: Any = None) -> list[Row]:
    """The model's fields that are not among the columns are deferred. Other columns become attributes."""
    cursor = execute(sql, params)
    if sql not in _layouts:
        columns = [column.name for column in cursor.description or ()]
        readers = {field.attname: getattr(field, "from_db_value", None) for field in model._meta.concrete_fields}
        _layouts[sql] = [(name, readers.get(name)) for name in columns]
    rows = []
    for values in cursor.fetchall():
        row = model.__new__(model)
        row._state = ModelState()
        row._state.db, row._state.adding = "default", False
        for (name, read), value in zip(_layouts[sql], values, strict=True):
            vars(row)[name] = read(value, None, None) if read else value
        rows.append(row)
    return rows


_layouts: dict[str, list[tuple[str, Any]]] = {}


def insert(row: Model) -> None:
    execute(*inserting(row))


def update(row: Model, names: Iterable[str]) -> None:
    execute(*updating(row, names))


def inserting(row: Model) -> Statement:
    fields = row._meta.concrete_fields
    marks, params = _values(row, fields)
    columns = ", ".join(f'"{field.column}"' for field in fields)
    row._state.db, row._state.adding = "default", False
    return f"INSERT INTO {row._meta.db_table} ({columns}) VALUES ({', '.join(marks)})", params


def updating(row: Model, names: Iterable[str]) -> Statement:
    fields: list[Any] = [row._meta.get_field(name) for name in sorted(names)]
    marks, params = _values(row, fields)
    changes = ", ".join(f'"{field.column}" = {mark}' for field, mark in zip(fields, marks, strict=True))
    return f"UPDATE {row._meta.db_table} SET {changes} WHERE id = %s", [*params, row.pk]


def _values(row: Model, fields: Sequence[Any]) -> tuple[list[str], list[Any]]:
    connection, marks = connections["default"], []
    params: list[Any] = []
    for field in fields:
        value = getattr(row, field.attname)
        is_sql = isinstance(value, RawSQL)
        marks.append(value.sql if is_sql else "%s")
        params += value.params if is_sql else [None if value is None else field.get_db_prep_save(value, connection)]
    return marks, params


class Given(Expression):
    """In the queryset of a `Query`, the value that each call gives."""

    def __init__(self) -> None:
        super().__init__(output_field=Field())

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        return "%s", [self]


class AnyOf(Lookup):
    """`AnyOf(F("id"), Given())` is `id__in` for a list of any length."""

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, Any]:
        column, value = compiler.compile(self.lhs), compiler.compile(self.rhs)
        return f"{column[0]} = ANY({value[0]})", [*column[1], *value[1]]


class Query(Generic[Row]):
    """A queryset with `Given()` in it. One that depends on a user takes the user, and is compiled for each `sight`."""

    def __init__(self, build: Callable[..., QuerySet[Row]]) -> None:
        self.build = build
        self.compiled: dict[Any, tuple[type[Row], str, Sequence[Any]]] = {}

    def __call__(self, given: Any, user: Any = None) -> list[Row]:
        if (sight := user and user.sight) not in self.compiled:
            rows = self.build(user) if user else self.build()
            compiled = rows.query.get_compiler("default").as_sql()
            self.compiled[sight] = (rows.model, compiled[0], compiled[1])
        model, sql, params = self.compiled[sight]
        return select(model, sql, [given if isinstance(each, Given) else each for each in params])
