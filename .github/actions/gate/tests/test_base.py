from __future__ import annotations

from typing import Any

import pytest
from conftest import Project


def merge_base(project: Project) -> str:
    """The one that the gate finds from its arguments."""
    (base,) = [word.removeprefix("--base=") for word in project.lines("calls") if word.startswith("--base=")]
    return project.git("merge-base", "HEAD", base, folder=project.workspace)


def test_a_shallow_clone_of_a_private_repository_gets_its_merge_base_and_keeps_no_token(project: Project) -> None:
    project.git("switch", "main")
    project.commit({"later": ""})
    project.gate()
    assert merge_base(project) == project.first
    assert "extraheader" not in (project.workspace / ".git/config").read_text()
    assert not [line for line in project.lines("env") if "workflow-token" in line or "Authorization" in line]


def test_the_checkouts_own_credentials_are_neither_doubled_nor_cached(project: Project) -> None:
    key = f"http.{project.github.url}/.extraheader"
    project.git("config", key, "AUTHORIZATION: bearer app-token", folder=project.workspace)
    project.gate()
    assert merge_base(project) == project.first
    assert project.cached("app-token") == []


@pytest.mark.parametrize("base", ["origin/main", "v1", "{first}"])
def test_the_base_may_be_a_branch_a_tag_or_a_commit(project: Project, base: str) -> None:
    project.git("tag", "--annotate", "--message=One", "v1", project.first)
    project.gate({"base": base.format(first=project.first)})
    assert merge_base(project) == project.first


@pytest.mark.parametrize("event", ["merge_group", "push to main", "push to a branch", "workflow_dispatch"])
def test_other_events_have_a_base_of_their_own_and_no_comment(project: Project, event: str) -> None:
    before = project.github.head
    project.push({})
    cases: dict[str, tuple[dict[str, Any], str]] = {
        "merge_group": ({"merge_group": {"base_sha": before}}, before),
        "push to main": ({"ref": "refs/heads/main", "before": before}, before),
        "push to a branch": ({"ref": "refs/heads/change", "before": before}, project.first),
        "workflow_dispatch": ({"ref": "refs/heads/main"}, project.first),
    }
    payload, expected = cases[event]
    project.set_event(event.split()[0], payload)
    project.gate()
    assert (merge_base(project), project.headings()) == (expected, [])


def test_saved_results_take_the_place_of_a_base(project: Project) -> None:
    project.gate({"args": "--base-results main.json"})
    assert [word.split("=")[0] for word in project.lines("calls")[2:]] == ["--with-survivors", "--comment", "--base-results", "main.json"]


def test_the_base_is_not_passed_against_itself_under_pull_request_target(project: Project) -> None:
    project.check_out("main")
    job = project.gate(GITHUB_EVENT_NAME="pull_request_target")
    assert (job.exit_code, project.lines("calls")) == (2, [])
    assert "the checkout does not hold the pull request's commits" in job.log
