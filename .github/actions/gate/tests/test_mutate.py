"""The action with the real `mutate`, which MUTATE names."""

from __future__ import annotations

import os
import subprocess

from conftest import FAILED, PASSED, Project

CONFIG = """
sources = ["lib.rs"]

[harness]
run = "sh test.sh"
violation = "FAIL (?<property>.+)"

[[mutant]]
name = "stale_vote"
why = "It votes for a candidate that is behind."
in = "vote"
replace = "true"
"""
ANOTHER_MUTANT = """
[[mutant]]
name = "no_vote"
why = "It never votes."
in = "vote"
replace = "false"
"""


def test_the_comment_follows_a_change_that_loses_a_kill_and_then_outdates_the_reports(project: Project) -> None:
    mutate = os.environ["MUTATE"]
    strong = "grep -q is_up_to_date lib.rs || { echo FAIL votes; exit 1; }"
    project.git("switch", "main")
    project.commit({"mutants.toml": CONFIG, "lib.rs": "fn vote() -> bool { is_up_to_date() }\n", "test.sh": strong})
    subprocess.run([mutate, "run"], cwd=project.origin, env=project.env, check=True)
    project.commit({})
    project.git("switch", "--force-create", "change")

    project.push({"test.sh": "grep -q vote lib.rs"})
    key = f"http.{project.github.url}/.extraheader"
    project.git("config", key, "AUTHORIZATION: bearer app-token", folder=project.workspace)
    job = project.gate(BINARY=mutate)
    assert (job.exit_code, project.headings()) == (1, [FAILED])
    assert "stale_vote" in project.github.comments[0].body
    assert project.cached("is_up_to_date") and not project.cached("app-token")

    project.push({"test.sh": strong})
    job = project.gate(BINARY=mutate)
    assert (job.exit_code, job.outputs["reports-outdated"], project.headings()) == (0, "false", [PASSED])

    project.push({"mutants.toml": CONFIG + ANOTHER_MUTANT})
    job = project.gate(BINARY=mutate)
    assert (job.exit_code, job.outputs["reports-outdated"], project.headings()) == (0, "true", [PASSED])
