#!/usr/bin/env python3
"""Runs the mutants that cargo-mutants lists for noraft's src/node.rs through both tools, each from cold.

Usage: bench/cargo-mutants.py

Needs `mutate` (a release build) and `cargo-mutants` 27.1.0 on PATH. Fails if a verdict differs, or if `mutate` takes
over a tenth of the other's wall time. Run it on a quiet machine.
"""

import collections
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = "2"
SELECTION = ["--file", "src/node.rs"]
TESTS = ["--test", "test_scenario"]
AGREES = {
    "CaughtMutant": {"killed", "crashed"},
    "Timeout": {"crashed"},
    "MissedMutant": {"survived"},
    "Unviable": {"invalid"},
}


def output(command, folder):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def copy_noraft(scratch):
    """Has cargo download the crate and its dev-dependencies, so that neither tool waits for the network."""
    (scratch / "fetch/src").mkdir(parents=True)
    (scratch / "fetch/src/lib.rs").touch()
    (scratch / "fetch/Cargo.toml").write_text(
        '[package]\nname = "fetch"\nedition = "2024"\n[dependencies]\nnoraft = "=0.7.1"\n'
    )
    packages = json.loads(output(["cargo", "metadata", "--format-version=1"], scratch / "fetch"))["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == "noraft")
    copy = shutil.copytree(Path(manifest).parent, scratch / "noraft")
    output(["cargo", "fetch"], copy)
    return copy


def declare(project, mutants):
    (project / "diffs").mkdir()
    config = 'sources = ["src"]\n[harness]\nrun = "{exe}"\n' + f'build = "cargo test --no-run {" ".join(TESTS)}"\n'
    for number, mutant in enumerate(mutants):
        (project / f"diffs/{number}.diff").write_text(mutant["diff"])
        config += f'[[mutant]]\nname = "m{number}"\nwhy = {json.dumps(mutant["name"])}\npatch = "diffs/{number}.diff"\n'
    (project / "mutants.toml").write_text(config)


def timed(command, folder, exit_codes, **variables):
    """Returns the wall seconds of a command, and the CPU seconds of all that it started."""
    cpu = lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    # With backtraces on, every failing test would slow cargo-mutants down.
    environment = {**os.environ, "RUST_BACKTRACE": "0", **variables}
    environment.pop("CARGO_TARGET_DIR", None)
    wall_before, cpu_before = time.perf_counter(), cpu()
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    if ran.returncode not in exit_codes:
        sys.exit(f"{' '.join(command)} failed:\n{ran.stdout}{ran.stderr}")
    return time.perf_counter() - wall_before, cpu() - cpu_before


def compare(scratch):
    project = copy_noraft(scratch)
    mutants = json.loads(output(["cargo", "mutants", "--list", "--json", *SELECTION], project))
    command = ["cargo", "mutants", "-j", JOBS, "--output", str(scratch), *SELECTION]
    their_time = timed(command + [f"--cargo-arg={word}" for word in TESTS], project, {0, 2, 3})
    outcomes = json.loads((scratch / "mutants.out/outcomes.json").read_text())["outcomes"]
    theirs = {each["scenario"]["Mutant"]["name"]: each["summary"] for each in outcomes if each["scenario"] != "Baseline"}

    declare(project, mutants)
    # A short run feels every hiccup of the machine, so this is the median of three, each with an empty cache.
    caches = [str(scratch / f"cache{number}") for number in range(3)]
    our_time = sorted(timed(["mutate", "run", "--jobs", JOBS], project, {0, 1}, MUTATE_CACHE_DIR=cache) for cache in caches)[1]
    rows = json.loads((project / "reports/matrix.json").read_text())["mutants"]

    pairs = [(theirs[row["why"]], row["verdict"], row["why"]) for row in rows]
    for (their, our), count in sorted(collections.Counter(pair[:2] for pair in pairs).items()):
        print(f"{count:4} {their:13} {our}")
    differing = [pair for pair in pairs if pair[1] not in AGREES[pair[0]]]
    for their, our, name in differing:
        print(f"differs: {name}: {their}, but {our}")
    for tool, (wall, cpu) in [("cargo-mutants", their_time), ("mutate", our_time)]:
        print(f"{tool:13} {wall:6.1f} s wall {cpu:6.1f} s CPU {wall * 1000 / len(rows):5.0f} ms a mutant")
    ratio = their_time[0] / our_time[0]
    print(f"{len(rows) - len(differing)} of {len(rows)} verdicts agree; mutate is {ratio:.1f} times as fast")
    return not differing and ratio >= 10


with tempfile.TemporaryDirectory() as scratch:
    sys.exit(0 if compare(Path(scratch)) else 1)
