"""Reading a langgraph.json, without importing anything that it names."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import dotenv
from pydantic import BaseModel, ConfigDict, ValidationError

from reviews import jsondata
from reviews.errors import Invalid, Refusal

# They describe a Docker image, or the file itself, and change nothing about how a graph runs.
HARMLESS = {
    "$schema", "api_version", "base_image", "dockerfile_lines", "image_distro", "keep_pkg_tools",
    "node_version", "pip_config_file", "pip_installer", "python_version", "source",
}  # fmt: skip


class Open(BaseModel):
    model_config = ConfigDict(extra="allow", str_strip_whitespace=True, coerce_numbers_to_str=True)


class GraphEntry(Open):
    path: str
    description: str | None = None


class Index(Open):
    embed: str
    dims: int
    fields: list[str] | None = None


class Store(Open):
    index: Index | None = None


class File(Open):
    graphs: dict[str, str | GraphEntry]
    dependencies: list[str] = []
    env: str | dict[str, str] | None = None
    store: Store | None = None


@dataclass(frozen=True)
class Project:
    folder: Path
    graphs: dict[str, GraphEntry]
    import_roots: list[Path]
    env: dict[str, str]
    index: dict[str, Any] | None
    warnings: list[str]


def read_project(path: Path) -> Project:
    if not path.is_file():
        raise Invalid(
            f"There is no {path}. Run this beside yours, name it in HITL_CONFIG, or write one with `hitl init`."
        )
    try:
        file = File.model_validate(jsondata.parse(path.read_bytes()))
    except Refusal as error:
        raise Invalid(f"{path}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        raise Invalid(f"{path}: {jsondata.dotted(first['loc'][:3]) or 'the top level'}: {first['msg']}.") from None

    folder, store = path.parent.resolve(), file.store or Store()
    unsupported = [key for key in file.model_extra or () if key not in HARMLESS]
    unsupported += [f"store.{key}" for key in store.model_extra or ()]
    warnings = [f'{path.name}: the key "{key}" is not supported, and has no effect.' for key in unsupported]
    env = file.env or {}
    if isinstance(env, str):
        if not (folder / env).is_file():
            warnings.append(f"{path.name}: its env file, {folder / env}, does not exist.")
        env = _read_env(folder / env)
    warnings += [
        f"{name} in the project's env is ignored: set it for `hitl`." for name in env if name.startswith("HITL_")
    ]
    local = [(folder / each).resolve() for each in (*file.dependencies, ".")]
    return Project(
        folder,
        {name: GraphEntry(path=entry) if isinstance(entry, str) else entry for name, entry in file.graphs.items()},
        list(dict.fromkeys(root for each in local for root in _import_roots(each, folder) if root.is_dir())),
        {name: value for name, value in env.items() if not name.startswith("HITL_")},
        store.index.model_dump() if store.index else None,
        warnings,
    )


def _read_env(path: Path) -> dict[str, str]:
    try:
        values = dotenv.dotenv_values(path, encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise Invalid(f"{path} is not UTF-8. Save it as UTF-8.") from None
    return {name: value for name, value in values.items() if value is not None}


def _import_roots(dependency: Path, project: Path) -> list[Path]:
    """A local dependency is a package, a project with a src folder, or a folder of modules."""
    if dependency != project and (dependency / "__init__.py").exists():
        return [dependency.parent, dependency]
    return [dependency / "src", dependency]
