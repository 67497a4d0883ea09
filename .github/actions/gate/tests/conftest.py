"""A project on the mock of GitHub, with a pull request, and stand-ins for rustup and `mutate`."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
from runner import ACTION, Job
from server import PULL_REQUEST, GitHub

# It installs the program that BINARY names, in the folder that is its last argument.
RUSTUP = """#!/bin/bash
echo "$PWD: $* $RUSTFLAGS" >> "$HOME/installs"
mkdir -p "${!#}/bin" && ln -s "$BINARY" "${!#}/bin/mutate"
exit "${INSTALL_CODE:-0}"
"""
# It records how it was called, copies git's config as `mutate` does, "builds" a line, and gives ANSWER and CODE.
MUTATE = """#!/bin/bash
printf '%s\\n' "$PWD" "$@" >> "$HOME/calls"
env > "$HOME/env"
mkdir -p "$MUTATE_CACHE_DIR/copy/.git" && cp "$(git rev-parse --git-path config)" "$MUTATE_CACHE_DIR/copy/.git"
echo built >> "$MUTATE_CACHE_DIR/builds" && cp "$MUTATE_CACHE_DIR/builds" "$HOME"
for word; do [[ $word == --comment=* && $ANSWER ]] && echo "$ANSWER" > "${word#*=}"; done
[[ $CODE == KILL ]] && kill -KILL $$
exit "$CODE"
"""
PASSED = "## Mutation gate: passed"
FAILED = "## Mutation gate: failed"


class Project:
    def __init__(self, home: Path, github: GitHub) -> None:
        self.home, self.github = home, github
        self.origin, self.workspace = home / "owner/project", home / "workspace"
        for folder in [self.origin, home / "bin", home / "caches"]:
            folder.mkdir(parents=True)
        for name, text in {"bin/rustup": RUSTUP, "bin/rustc": "#!/bin/sh\n", "mutate": MUTATE}.items():
            (home / name).write_text(text)
            (home / name).chmod(0o755)
        (home / "bin/python3").symlink_to(sys.executable)
        self.env = {
            "PATH": f"{home}/bin:{os.environ['PATH']}",
            "HOME": str(home),
            "BINARY": str(home / "mutate"),
            "RUNNER_TEMP": str(home / "temp"),
            "GITHUB_ACTIONS": "true",
            "GITHUB_ACTION_PATH": str(ACTION),
            "GITHUB_EVENT_PATH": str(home / "event.json"),
            "GITHUB_GRAPHQL_URL": f"{github.url}/graphql",
            "GITHUB_REPOSITORY": "owner/project",
            "GITHUB_RUN_ID": "7",
            "GITHUB_SERVER_URL": github.url,
            "GITHUB_WORKSPACE": str(self.workspace),
        }
        self.git("init", "--initial-branch=main")
        self.first = self.commit({"mutants.toml": "", "store/mutants.toml": ""})
        self.git("switch", "--create", "change")
        self.push({"change": ""})

    def git(self, *arguments: str, folder: Path | None = None) -> str:
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, cwd=folder or self.origin, env=self.env, text=True).strip()

    def commit(self, files: dict[str, str]) -> str:
        for name, text in files.items():
            (self.origin / name).parent.mkdir(exist_ok=True)
            (self.origin / name).write_text(text)
        self.git("add", "--all")
        self.git("commit", "--allow-empty", "--message=Change")
        return self.git("rev-parse", "HEAD")

    def push(self, files: dict[str, str], base: str = "main") -> None:
        """Adds a commit to the pull request, and checks it out."""
        self.github.head = self.commit(files)
        change = {"node_id": PULL_REQUEST, "base": {"ref": base}, "head": {"sha": self.github.head}}
        self.set_event("pull_request", {"pull_request": change})
        self.check_out("change")

    def set_event(self, name: str, payload: dict[str, Any]) -> None:
        self.env["GITHUB_EVENT_NAME"] = name
        (self.home / "event.json").write_text(json.dumps({"repository": {"default_branch": "main"}, **payload}))

    def check_out(self, branch: str) -> None:
        """Leaves one commit and no credentials, as `actions/checkout` may."""
        shutil.rmtree(self.workspace, ignore_errors=True)
        self.git("clone", "--depth=1", f"--branch={branch}", self.origin.as_uri(), str(self.workspace))
        self.git("remote", "set-url", "origin", f"{self.github.url}/owner/project", folder=self.workspace)

    def gate(self, inputs: dict[str, str] | None = None, token: str = "workflow-token", **env: str) -> Job:
        (self.home / "calls").write_text("")
        job = Job(self.env | {"ANSWER": PASSED, "CODE": "0"} | env, self.home / "caches", token, inputs or {})
        print(job.log)
        assert "Traceback" not in job.log
        return job

    def lines(self, name: str) -> list[str]:
        """What a stand-in recorded."""
        return (self.home / name).read_text().splitlines()

    def cached(self, text: str) -> list[Path]:
        """The files in the caches that hold `text`."""
        files = [file for file in self.home.glob("caches/mutate-builds-*/**/*") if file.is_file()]
        assert files
        return [file for file in files if text.encode() in file.read_bytes()]

    def headings(self) -> list[str]:
        return [comment.body.split("\n")[1] for comment in self.github.comments]


@pytest.fixture
def project(tmp_path: Path) -> Iterator[Project]:
    with GitHub(tmp_path) as github:
        threading.Thread(target=github.serve_forever, args=[0.01], daemon=True).start()
        yield Project(tmp_path, github)
        github.shutdown()
