"""Checks the inputs, and names the folders and keys of the two caches: `mutate` itself, and the project's builds."""

from __future__ import annotations

import hashlib
import os
import platform
import subprocess
from pathlib import Path

import step

# All that goes into the binary.
SOURCES = ["Cargo.toml", "Cargo.lock", "mutate/Cargo.toml", "mutate/askama.toml", "mutate/src", "mutate/skill"]
# A change to one of these makes much of a cached build useless.
LOCKS = [":(top,glob)**/Cargo.lock", ":(top,glob)**/go.sum"]


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]


def sources() -> list[tuple[str, bytes]]:
    tops = [step.REPOSITORY / name for name in SOURCES]
    files = sorted(path for top in tops for path in [top, *top.rglob("*")] if path.is_file())
    return [(str(file.relative_to(step.REPOSITORY)), file.read_bytes()) for file in files]


def printed(*command: str) -> bytes:
    """Nothing if the program is missing, as `rustc` may be for a Go project."""
    try:
        return subprocess.run(command, cwd=step.working_directory(), capture_output=True).stdout
    except FileNotFoundError:
        return b""


def check_inputs() -> None:
    for name in ["comment", "cache-builds"]:
        if step.given(name).lower() not in ["true", "false"]:
            step.fail(f"`{name}` is `{step.given(name)}`, and must be `true` or `false`")
    if not step.working_directory().is_dir():
        step.fail(f"there is no folder `{step.given('working-directory')}`\nhelp: correct `working-directory`")
    if not Path(os.environ["GITHUB_WORKSPACE"], step.config()).is_file():
        step.fail(f"there is no `{step.config()}`\nhelp: run actions/checkout first, or correct `config`")


def main() -> None:
    check_inputs()
    # A binary that was linked against a newer C library does not start on an older one.
    machine = "-".join([platform.system(), platform.machine(), *platform.libc_ver()])
    binary, project = digest(sources()), digest(step.config())
    builds = digest(binary, printed("rustc", "--version"), printed("git", "ls-files", "--stage", "--", *LOCKS))
    # The paths are short, since a test may make a socket in its copy, and the path of one has a limit.
    top = Path(os.environ["RUNNER_TEMP"], "mutate")
    step.output("binary", str(top / binary))
    step.output("binary-key", f"mutate-{machine}-{binary}")
    step.output("builds", str(top / project[:6]))
    step.output("builds-prefix", f"mutate-builds-{machine}-{project}-")
    step.output("builds-key", f"mutate-builds-{machine}-{project}-{builds}")


if __name__ == "__main__":
    main()
