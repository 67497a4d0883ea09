"""Runs `mutate gate` once, and ends with its exit code."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import step

OUTDATED = "The committed reports need updating"


def forget_credentials() -> None:
    """The copies of the project have the checkout's git config, which may hold a token, and a fork can read a cache."""
    for config in list(Path(os.environ["MUTATE_CACHE_DIR"]).rglob(".git/config")):
        config.unlink()


def main() -> int:
    answer = Path(tempfile.mkdtemp(dir=os.environ["RUNNER_TEMP"]), "answer.md")
    flags = [f"--{name}={step.given(name)}" for name in ["config", "base"] if step.given(name)]
    command = ["mutate", "gate", *flags, "--with-survivors", f"--comment={answer}", *step.arguments()]
    code = subprocess.run(command, cwd=step.working_directory()).returncode
    if code < 0:
        # This is how a shell reports a signal.
        code = 128 - code
    step.output("exit-code", str(code))
    forget_credentials()
    if code in [0, 1] and answer.is_file():
        outdated = [line for line in answer.read_text(encoding="utf-8").split("\n") if line.startswith(OUTDATED)]
        step.output("answer", str(answer))
        step.output("reports-outdated", "true" if outdated else "false")
        if outdated:
            step.annotate("warning", outdated[0])
    return code


if __name__ == "__main__":
    sys.exit(main())
