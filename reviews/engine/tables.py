from importlib.metadata import version
from typing import Any

import psycopg
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.store.postgres import PostgresStore
from psycopg import sql

# The store's own table for embeddings needs the pgvector extension, which a stock PostgreSQL lacks.
VECTORS = """
CREATE OR REPLACE FUNCTION hitl_cosine_distance(a float8[], b float8[]) RETURNS float8 LANGUAGE sql IMMUTABLE
RETURN (SELECT coalesce(1 - sum(x * y) / nullif(sqrt(sum(x * x) * sum(y * y)), 0), 1) FROM unnest(a, b) AS pair (x, y));

CREATE TABLE IF NOT EXISTS store_vectors (
    prefix text, key text, field_name text, embedding real[], created_at timestamptz, updated_at timestamptz,
    PRIMARY KEY (prefix, key, field_name),
    FOREIGN KEY (prefix, key) REFERENCES store ON DELETE CASCADE
)
"""


def create_langgraph_tables(session: psycopg.Connection[Any]) -> None:
    """It leaves the library's version behind, so that a command can tell that all is in place without importing it."""
    PostgresSaver(session).setup()
    PostgresStore(session).setup()
    session.execute(VECTORS)
    session.execute(sql.SQL("COMMENT ON TABLE store_vectors IS {}").format(version("langgraph-checkpoint-postgres")))
