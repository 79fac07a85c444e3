from typing import Any

from langgraph.store.base import ensure_embeddings
from langgraph.store.postgres.aio import AsyncPostgresStore

from reviews.engine.loading import resolve
from reviews.engine.project import Project
from reviews.errors import Invalid


class Store(AsyncPostgresStore):
    """LangGraph's Postgres store, with exact semantic search over plain arrays in place of pgvector."""

    def _prepare_batch_search_queries(self, search_ops: Any) -> Any:
        queries, embeddings = super()._prepare_batch_search_queries(search_ops)
        theirs, ours = "sv.embedding <=> %s::vector", "hitl_cosine_distance(sv.embedding, %s::float8[])"
        return [(sql.replace(theirs, ours), params) for sql, params in queries], embeddings


def index_config(project: Project) -> Any:
    """`embed` is a function of the project's, or a provider's model such as "openai:text-embedding-3-small"."""
    if project.index is None:
        return None
    embed = project.index["embed"]
    place = embed.rpartition(":")[0]
    is_code = "." in place or any((root / f"{place}.py").exists() for root in project.import_roots)
    try:
        embeddings = ensure_embeddings(resolve(embed, project) if is_code else embed)
    except Exception as error:
        raise Invalid(f"store.index.embed failed to load. {type(error).__name__}: {error}") from error
    return {"dims": project.index["dims"], "fields": project.index["fields"], "embed": embeddings}
