#!/usr/bin/env python3
"""Makes harmless edits to kvraft that deal every run fresh draws, and checks that neither the gate nor the reports mind.

Usage: luck.py [EDITS [RUNS]]

It gates so many edits (20), in a clone of this repository's last commit. After the first RUNS of them (all), it also runs
the whole catalogue. `mutate` must be on the PATH.
"""

import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from peer import cpu_seconds

EDITED = "kvraft/src/raft/core.rs"
DRAW = "self.random.next_u64()"
MOST_LINES = 10


@dataclass
class Outcome:
    has_passed: bool
    report: str


def mutate(clone: Path, *args: str) -> Outcome:
    started, cpu_before = time.perf_counter(), cpu_seconds()
    ran = subprocess.run(["mutate", *args], cwd=clone, capture_output=True, text=True)
    seconds, cpu = time.perf_counter() - started, cpu_seconds() - cpu_before
    print(f"  {' '.join(args):18} exit {ran.returncode} {seconds:6.1f} s wall {cpu:6.1f} s CPU", flush=True)
    return Outcome(ran.returncode == 0, ran.stdout + ran.stderr)


def git(clone: Path, *args: str) -> str:
    return subprocess.run(["git", *args], cwd=clone, check=True, capture_output=True, text=True).stdout


def changed_lines(clone: Path) -> int:
    counts = git(clone, "diff", "--numstat", "reports/matrix.md").split()[:2]
    return max(map(int, counts), default=0)


def try_edit(clone: Path, bits: int, runs_all: bool) -> bool:
    """A rotated draw is as uniform as the draw itself."""
    print(f"rotated by {bits} bits", flush=True)
    git(clone, "checkout", ".")
    source = clone / EDITED
    text = source.read_text()
    if DRAW not in text:
        sys.exit(f"{EDITED} no longer has `{DRAW}`")
    source.write_text(text.replace(DRAW, f"{DRAW}.rotate_left({bits})"))

    outcomes = [mutate(clone, "gate", "--base", "HEAD")]
    lines = 0
    if runs_all:
        outcomes += [mutate(clone, "run", "--check"), mutate(clone, "run")]
        lines = changed_lines(clone)
        print(f"  {lines} lines of matrix.md changed", flush=True)
    for outcome in outcomes:
        if not outcome.has_passed or "### Warnings" in outcome.report:
            print(outcome.report, flush=True)
    return all(outcome.has_passed for outcome in outcomes) and lines <= MOST_LINES


def main() -> int:
    edits = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    runs = int(sys.argv[2]) if len(sys.argv) > 2 else edits
    with tempfile.TemporaryDirectory() as folder:
        clone = Path(folder)
        git(clone, "clone", str(Path(__file__).resolve().parents[2]), ".")
        print("unedited, from cold", flush=True)
        mutate(clone, "gate", "--base", "HEAD")
        passed = sum(try_edit(clone, bits, bits <= runs) for bits in range(1, edits + 1))
    print(f"{passed} of {edits} edits passed")
    return 0 if passed == edits else 1


if __name__ == "__main__":
    sys.exit(main())
