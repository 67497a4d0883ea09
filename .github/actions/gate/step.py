"""What a step gets from the runner, and how it answers."""

from __future__ import annotations

import json
import os
import shlex
import sys
from pathlib import Path
from typing import Any, NoReturn

# The runner downloads the whole repository that holds an action.
REPOSITORY = Path(__file__).resolve().parents[3]


def given(name: str) -> str:
    return os.environ["INPUT_" + name.upper().replace("-", "_")].strip()


def event() -> dict[str, Any]:
    payload: dict[str, Any] = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
    return payload


def working_directory() -> Path:
    return Path(os.environ["GITHUB_WORKSPACE"], given("working-directory")).resolve()


def config() -> str:
    """The config's path within the workspace, which is the same however the inputs spell it."""
    here = working_directory()
    nearest = (folder / "mutants.toml" for folder in [here, *here.parents] if (folder / "mutants.toml").is_file())
    path = here / given("config") if given("config") else next(nearest, here / "mutants.toml")
    return os.path.relpath(path, Path(os.environ["GITHUB_WORKSPACE"]).resolve())


def arguments() -> list[str]:
    try:
        return shlex.split(given("args"))
    except ValueError as cause:
        fail(f"cannot split `args` into words: {cause}")


def output(name: str, value: str) -> None:
    end = os.urandom(16).hex()
    append("GITHUB_OUTPUT", f"{name}<<{end}\n{value}\n{end}")


def append(variable: str, line: str) -> None:
    with open(os.environ[variable], "a", encoding="utf-8") as file:
        print(line, file=file)


def annotate(level: str, message: str) -> None:
    escaped = message.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=Mutation gate::{escaped}", flush=True)


def fail(message: str) -> NoReturn:
    annotate("error", message)
    sys.exit(2)
