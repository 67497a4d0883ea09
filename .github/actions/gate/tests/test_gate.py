from __future__ import annotations

import shutil

import pytest
from conftest import FAILED, PASSED, Project
from runner import ACTION


def test_the_gate_runs_once_and_says_whether_the_reports_need_updating(project: Project) -> None:
    outdated = "The committed reports need updating: run `mutate run`."
    job = project.gate({"working-directory": "store", "args": "--strict\n--budget 5"}, ANSWER=f"{PASSED}\n\n{outdated}")
    called = ["gate", "--base=origin/main", "--with-survivors", f"--comment={job.outputs['answer']}", "--strict", "--budget", "5"]
    assert project.lines("calls") == [str(project.workspace / "store"), *called]
    assert (job.exit_code, job.outputs["exit-code"], job.outputs["reports-outdated"]) == (0, "0", "true")
    assert f"::warning title=Mutation gate::{outdated}" in job.log
    assert outdated in project.github.comments[0].body
    assert project.gate(ANSWER=f"{PASSED}\n\n- A reason quotes: {outdated}").outputs["reports-outdated"] == "false"


def test_a_users_text_stays_text(project: Project) -> None:
    branch, config = "$(touch${IFS}ran)`id`;'\"", "--> <b>*$(touch ran)`.toml"
    project.git("branch", branch, "main")
    project.push({config: ""}, base=branch)
    answer = f'{PASSED}\n$(touch ran) "}} \\n %0A é'
    job = project.gate({"config": config, "args": "'$(touch ran)' $HOME *"}, ANSWER=answer)
    flags = [f"--config={config}", f"--base=origin/{branch}", "--with-survivors", f"--comment={job.outputs['answer']}"]
    assert project.lines("calls")[2:] == [*flags, "$(touch ran)", "$HOME", "*"]
    body = project.github.comments[0].body
    assert answer in body and body.count("-->") == 1 and "<b>" not in body
    assert not list(project.home.rglob("ran"))


@pytest.mark.parametrize(
    ("inputs", "error"),
    [
        ({"comment": "yes"}, "`comment` is `yes`, and must be `true` or `false`"),
        ({"working-directory": "gone"}, "there is no folder `gone`"),
        ({"config": "a\n::notice::b"}, "there is no `a%0A::notice::b`"),
        ({"args": "--budget '5"}, "cannot split `args`"),
        ({"base": "--all"}, "`--all` is not the name of a branch"),
        ({"base": "main:other"}, "`main:other` is not the name of a branch"),
        ({"token": "expired"}, "cannot fetch `main`"),
    ],
)
def test_a_wrong_input_is_named_before_anything_is_built(project: Project, inputs: dict[str, str], error: str) -> None:
    job = project.gate({"comment": "false", **inputs})
    assert job.exit_code == 2 and f"::error title=Mutation gate::{error}" in job.log
    assert not (project.home / "installs").exists()


def test_mutate_and_the_builds_are_cached_even_if_the_gate_fails(project: Project) -> None:
    project.gate(ANSWER=FAILED, CODE="1", RUSTFLAGS="--cfg=for_the_project")
    project.gate()
    (install,) = project.lines("installs")
    assert install.startswith(f"{ACTION.parents[2]}: run --install 1.") and "for_the_project" not in install
    assert len(project.lines("builds")) == 2


def test_new_dependencies_start_from_the_old_builds_and_are_saved_anew(project: Project) -> None:
    project.gate()
    project.push({"Cargo.lock": "new"})
    project.gate()
    project.gate()
    assert len(project.lines("builds")) == 3


def test_builds_are_not_saved_without_an_answer_or_against_the_users_wish(project: Project) -> None:
    project.gate(ANSWER="", CODE="3")
    project.gate({"cache-builds": "false"})
    project.gate()
    assert len(project.lines("builds")) == 1


def test_mutate_is_built_again_only_when_its_own_sources_change(project: Project) -> None:
    checkout = project.home / "action"
    action = shutil.copytree(ACTION, checkout / ".github/actions/gate")
    shutil.copy(ACTION.parents[2] / "Cargo.toml", checkout)
    (checkout / "mutate/src").mkdir(parents=True)
    for changed, installs in [("mutate/src/main.rs", 1), ("README.md", 1), ("mutate/src/lib.rs", 2)]:
        (checkout / changed).write_text("changed")
        project.gate(GITHUB_ACTION_PATH=str(action))
        assert len(project.lines("installs")) == installs


def test_a_failed_install_is_not_cached(project: Project) -> None:
    job = project.gate(INSTALL_CODE="101")
    assert job.exit_code == 2 and "cannot build `mutate`" in job.log
    assert not list((project.home / "caches").iterdir())
