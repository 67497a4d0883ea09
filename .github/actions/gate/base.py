"""Fetches what the change is compared with, and the history in which the gate finds the merge base."""

from __future__ import annotations

import base64
import os
import subprocess
from typing import Any

import step


def git(*arguments: str, env: dict[str, str] | None = None) -> subprocess.CompletedProcess[str]:
    env = {**os.environ, "GIT_TERMINAL_PROMPT": "0", **(env or {})}
    folder = step.working_directory()
    return subprocess.run(["git", *arguments], cwd=folder, env=env, capture_output=True, text=True, errors="replace")


def commit_at(name: str) -> str:
    return git("rev-parse", "--verify", "--quiet", f"{name}^{{commit}}").stdout.strip()


def default_base(event: dict[str, Any]) -> str:
    if "pull_request" in event:
        return str(event["pull_request"]["base"]["ref"])
    if "merge_group" in event:
        return str(event["merge_group"]["base_sha"])
    branch = event.get("repository", {}).get("default_branch")
    if not branch:
        step.fail("this event names nothing to compare with\nhelp: set `base`")
    # A push to the default branch is already part of it. The push that makes a branch has zeros for `before`.
    if event.get("ref") == f"refs/heads/{branch}" and event.get("before", "").strip("0"):
        return str(event["before"])
    return str(branch)


def credentials() -> dict[str, str]:
    """Variables that give git the token for GitHub alone, unless the checkout left its own. Nothing is stored."""
    server, token = os.environ["GITHUB_SERVER_URL"] + "/", step.given("token")
    if not token or git("config", "--get-urlmatch", "http.extraheader", server).stdout:
        return {}
    login = base64.b64encode(f"x-access-token:{token}".encode()).decode()
    count = int(os.environ.get("GIT_CONFIG_COUNT") or 0)
    return {
        "GIT_CONFIG_COUNT": str(count + 1),
        f"GIT_CONFIG_KEY_{count}": f"http.{server}.extraheader",
        f"GIT_CONFIG_VALUE_{count}": f"Authorization: Basic {login}",
    }


def fetch(base: str) -> str:
    """Returns the name that `base` then has in this clone."""
    name = base.removeprefix("origin/")
    if name.startswith(("-", "+")) or git("check-ref-format", f"refs/heads/{name}").returncode != 0:
        step.fail(f"`{base}` is not the name of a branch, a tag or a commit\nhelp: correct `base`")
    shallow = git("rev-parse", "--is-shallow-repository")
    if shallow.returncode != 0:
        step.fail(f"cannot read the repository: {shallow.stderr.strip()}\nhelp: run actions/checkout first, with git")
    is_shallow = shallow.stdout.strip() == "true"
    if not is_shallow and commit_at(f"refs/remotes/origin/{name}"):
        return f"origin/{name}"

    # The gate also looks for a matrix that an earlier commit deleted, so the history does not end at the merge base.
    command = ["fetch", "--no-tags", "--no-recurse-submodules", *(["--unshallow"] if is_shallow else []), "origin"]
    if git(*command, f"+refs/heads/{name}:refs/remotes/origin/{name}", env=credentials()).returncode == 0:
        return f"origin/{name}"
    fetched = git(*command, name, env=credentials())
    if fetched.returncode != 0:
        step.fail(
            f"cannot fetch `{name}`: {fetched.stderr.strip()}\n"
            "help: `base` is a branch, a tag or a commit's whole hash, and the token needs `contents: read`"
        )
    return commit_at("FETCH_HEAD")


def require_change(event: dict[str, Any]) -> None:
    """Under `pull_request_target` the checkout is the base, which would always pass against itself."""
    if os.environ["GITHUB_EVENT_NAME"] != "pull_request_target":
        return
    if git("merge-base", "--is-ancestor", event["pull_request"]["head"]["sha"], "HEAD").returncode != 0:
        step.fail("the checkout does not hold the pull request's commits\nhelp: run the gate on `pull_request`")


def main() -> None:
    event = step.event()
    has_saved_base = any(word.split("=")[0] == "--base-results" for word in step.arguments())
    if step.given("base") or not has_saved_base:
        step.output("ref", fetch(step.given("base") or default_base(event)))
    require_change(event)


if __name__ == "__main__":
    main()
