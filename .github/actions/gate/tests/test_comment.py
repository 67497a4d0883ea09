from __future__ import annotations

import pytest
from conftest import FAILED, PASSED, Project
from server import Comment


def test_one_comment_follows_the_gate_and_the_exit_code_is_the_gates(project: Project) -> None:
    assert project.gate(ANSWER=FAILED, CODE="1").exit_code == 1
    assert project.headings() == [FAILED]
    project.push({})
    assert project.gate().exit_code == 0
    assert project.headings() == [PASSED]
    assert f"at {project.github.head}, from [this run](" in project.github.comments[0].body


def test_each_config_has_one_comment_however_it_is_spelled(project: Project) -> None:
    project.push({"store/src/lib.rs": ""})
    project.gate()
    project.gate({"config": "./store/mutants.toml"})
    project.gate({"working-directory": "store/src/"}, ANSWER=FAILED, CODE="1")
    assert project.headings() == [PASSED, FAILED]


def test_its_comment_is_found_on_a_later_page_and_those_of_others_are_left_alone(project: Project) -> None:
    project.gate()
    (own,) = project.github.comments
    others = [Comment("someone", own.body)] * 200 + [Comment("github-actions", f"Another action\nquotes {own.body}")]
    project.github.comments[:0] = others
    before = project.headings()[:-1]
    project.gate(ANSWER=FAILED, CODE="1")
    assert project.headings() == [*before, FAILED]


def test_another_token_keeps_a_comment_of_its_own(project: Project) -> None:
    project.gate()
    project.gate({"token": "app-token"})
    project.gate({"token": "app-token"}, ANSWER=FAILED, CODE="1")
    assert project.headings() == [PASSED, FAILED]


@pytest.mark.parametrize(
    ("inputs", "env", "code", "reason"),
    [
        ({}, {"ANSWER": "", "CODE": "3"}, 3, "The unmutated code does not build"),
        ({}, {"CODE": "KILL"}, 137, "exit code 137"),
        ({"base": "gone"}, {}, 2, "before the gate ended"),
    ],
)
def test_passed_does_not_stand_when_the_gate_gives_no_answer(
    project: Project, inputs: dict[str, str], env: dict[str, str], code: int, reason: str
) -> None:
    project.gate()
    job = project.gate(inputs, **env)
    assert (job.exit_code, job.outputs["answer"], job.outputs["reports-outdated"]) == (code, "", "")
    assert project.headings() == ["## Mutation gate: no answer"]
    assert reason in project.github.comments[0].body


@pytest.mark.parametrize("code", [0, 1])
def test_a_fork_gets_the_gates_result_and_no_comment(project: Project, code: int) -> None:
    job = project.gate(token="fork-token", CODE=str(code))
    assert (job.exit_code, project.headings()) == (code, [])
    assert "::notice title=Mutation gate::The token may not comment" in job.log


def test_a_lost_reply_makes_no_second_comment(project: Project) -> None:
    project.github.lost_replies = 1
    assert "::warning" not in project.gate().log
    assert project.headings() == [PASSED]


def test_an_api_that_keeps_failing_is_only_a_warning(project: Project) -> None:
    project.github.lost_replies = 100
    job = project.gate()
    assert job.exit_code == 0
    assert "::warning title=Mutation gate::Cannot write the comment" in job.log


def test_a_run_for_an_older_commit_leaves_the_comment_alone(project: Project) -> None:
    project.gate(ANSWER=FAILED, CODE="1")
    project.github.head = "a newer commit"
    project.gate()
    assert project.headings() == [FAILED]


def test_an_answer_of_the_largest_size_still_fits(project: Project) -> None:
    project.gate(ANSWER=PASSED + "\n- é" + "\n- mutant" * 7278)
    assert "- mutant\n\nThe rest is in the job summary.\n\n<sub>" in project.github.comments[0].body


def test_the_comment_can_be_turned_off(project: Project) -> None:
    assert (project.gate({"comment": "false"}).exit_code, project.headings()) == (0, [])
