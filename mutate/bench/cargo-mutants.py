#!/usr/bin/env python3
"""Runs the mutants that cargo-mutants lists for a published crate through both tools, from cold, on its whole suite.

Usage: bench/cargo-mutants.py CRATE VERSION [--shard K/N] [--exhaustive]

`--shard` takes every Nth mutant. `--exhaustive` also checks that selection leaves the matrix as it is.

Needs `mutate` (a release build) and `cargo-mutants` 27.1.0 on PATH. Fails if a verdict differs, or if `mutate` takes
over a twentieth of the other's wall time. Run it on a quiet machine, and fix the seed of any test that draws one from
the clock: noraft's read NORAFT_PBT_SEED.
"""

import argparse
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
TARGET = 20
# What the manual of cargo-mutants advises for speed: no debug information. Backtraces would slow it down too.
VARIABLES = {"RUST_BACKTRACE": "0", "CARGO_PROFILE_DEV_DEBUG": "0"}
# Its least time limit would otherwise be 20 s, and a lint would make some mutants unviable.
THEIR_FLAGS = ["--jobs", JOBS, "--minimum-test-timeout=3", "--cap-lints=true"]
# It has no cap of its own for a mutant that allocates without end.
THEIR_MEMORY = 4 << 30
AGREES = {
    "CaughtMutant": {"killed", "crashed"},
    "Timeout": {"killed", "crashed"},
    "MissedMutant": {"survived"},
    "Unviable": {"invalid"},
}


def output(command, folder):
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def download(name, version, scratch):
    """Has cargo download the crate and its dev-dependencies, so that neither tool waits for the network."""
    (scratch / "fetch/src").mkdir(parents=True)
    (scratch / "fetch/src/lib.rs").touch()
    manifest = f'[package]\nname = "fetch"\nedition = "2024"\n[dependencies]\n{name} = "={version}"\n'
    (scratch / "fetch/Cargo.toml").write_text(manifest)
    packages = json.loads(output(["cargo", "metadata", "--format-version=1"], scratch / "fetch"))["packages"]
    manifest = next(package["manifest_path"] for package in packages if package["name"] == name)
    copy = shutil.copytree(Path(manifest).parent, scratch / name)
    output(["cargo", "fetch"], copy)
    return copy


def declare(project, selection):
    mutants = json.loads(output(["cargo", "mutants", "--list", "--json", *selection], project))
    (project / "diffs").mkdir()
    config = 'sources = ["src"]\n[harness]\nrun = "cargo test"\n'
    for number, mutant in enumerate(mutants):
        (project / f"diffs/{number}.diff").write_text(mutant["diff"])
        config += f'[[mutant]]\nname = "m{number}"\nwhy = {json.dumps(mutant["name"])}\npatch = "diffs/{number}.diff"\n'
    (project / "mutants.toml").write_text(config)


def timed(command, folder, exit_codes, prepare=None, **variables):
    """Returns the wall seconds of a command, the CPU seconds of all that it started, and its last note."""
    cpu = lambda: sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = {**os.environ, **VARIABLES, **variables}
    environment.pop("CARGO_TARGET_DIR", None)
    wall_before, cpu_before = time.perf_counter(), cpu()
    ran = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, preexec_fn=prepare)
    if ran.returncode not in exit_codes:
        sys.exit(f"{' '.join(command)} failed:\n{ran.stdout}{ran.stderr}")
    return time.perf_counter() - wall_before, cpu() - cpu_before, ran.stderr.strip().rpartition("\n")[2]


def run_theirs(project, selection, scratch):
    cap = lambda: resource.setrlimit(resource.RLIMIT_DATA, (THEIR_MEMORY, THEIR_MEMORY))
    times = timed(["cargo", "mutants", *THEIR_FLAGS, "--output", str(scratch), *selection], project, {0, 2, 3}, cap)
    outcomes = json.loads((scratch / "mutants.out/outcomes.json").read_text())["outcomes"]
    return times, {it["scenario"]["Mutant"]["name"]: it["summary"] for it in outcomes if it["scenario"] != "Baseline"}


def run_ours(project, flags, scratch):
    """Each run has an empty cache, and no earlier matrix to learn from."""
    folder = Path(tempfile.mkdtemp(dir=scratch))
    command = ["mutate", "run", "--jobs", JOBS, "--out", str(folder / "out"), *flags]
    times = timed(command, project, {0, 1}, MUTATE_CACHE_DIR=str(folder / "cache"))
    shutil.rmtree(folder / "cache")
    print(f"{' '.join(['mutate run', *flags]):24} {times[0]:6.1f} s wall {times[1]:6.1f} s CPU  {times[2]}", flush=True)
    return times[0], json.loads((folder / "out/matrix.json").read_text())


def compare(args, scratch):
    project = download(args.crate, args.version, scratch)
    selection = ["--shard", args.shard, "--sharding=round-robin"] if args.shard else []
    declare(project, selection)
    # cargo-mutants too stops at the first test program that fails.
    our_time, matrix = run_ours(project, ["--fail-fast"], scratch)
    (their_time, their_cpu, _), theirs = run_theirs(project, selection, scratch)
    print(f"{'cargo mutants':24} {their_time:6.1f} s wall {their_cpu:6.1f} s CPU", flush=True)

    pairs = [(theirs[row["why"]], row["verdict"], row["why"]) for row in matrix["mutants"]]
    for (their, our), count in sorted(collections.Counter(pair[:2] for pair in pairs).items()):
        print(f"{count:4} {their:13} {our}")
    differing = [pair for pair in pairs if pair[1] not in AGREES[pair[0]]]
    for their, our, name in differing:
        print(f"differs: {name}: {their}, but {our}")
    print(f"{len(pairs) - len(differing)} of {len(pairs)} verdicts agree; mutate is {their_time / our_time:.1f} times as fast")
    is_sound = True
    if args.exhaustive:
        exhaustive = run_ours(project, ["--fail-fast", "--exhaustive"], scratch)[1]
        is_sound = matrix == exhaustive
        for one, other in zip(matrix["mutants"], exhaustive["mutants"]):
            if one != other:
                print(f"differs: {one}, but {other}")
        print(f"with selection and without, the matrices {'are equal' if is_sound else 'differ'}")
    return is_sound and not differing and their_time >= TARGET * our_time


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crate")
    parser.add_argument("version")
    parser.add_argument("--shard")
    parser.add_argument("--exhaustive", action="store_true")
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if compare(parser.parse_args(), Path(scratch)) else 1)
