"""Builds `mutate` from the action's own checkout unless it was cached, and puts it on the PATH of later steps."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

import step

# The job sets these for its own project.
PROJECT_SETTINGS = re.compile(r"RUST(C_.*|FLAGS)|CARGO_(BUILD_(TARGET|RUST).*|PROFILE_.*|.*RUSTFLAGS)")


def cargo() -> list[str]:
    """The project's own Rust may be too old for `mutate`, so rustup supplies the one that `mutate` asks for."""
    if shutil.which("rustup"):
        manifest = (step.REPOSITORY / "Cargo.toml").read_text(encoding="utf-8")
        (version,) = re.findall(r'^rust-version = "(.*)"', manifest, re.MULTILINE)
        return ["rustup", "run", "--install", version, "cargo"]
    if not shutil.which("cargo"):
        step.fail("`mutate` is built with Rust, and this runner has neither rustup nor cargo\nhelp: install one first")
    return ["cargo"]


def build(folder: Path) -> None:
    env = {name: value for name, value in os.environ.items() if not PROJECT_SETTINGS.fullmatch(name)}
    with tempfile.TemporaryDirectory(dir=os.environ["RUNNER_TEMP"]) as target:
        command = [*cargo(), "install", "--locked", "--path", "mutate", "--target-dir", target, "--root", str(folder)]
        if subprocess.run(command, cwd=step.REPOSITORY, env=env).returncode != 0:
            step.fail("cannot build `mutate`\nhelp: the log of this step has cargo's error")


def main() -> None:
    folder = Path(step.given("folder"))
    if not (folder / "bin/mutate").is_file():
        build(folder)
    step.append("GITHUB_PATH", str(folder / "bin"))


if __name__ == "__main__":
    main()
