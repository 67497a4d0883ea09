#!/usr/bin/env python3
"""Runs the mutants that gremlins tries in the top package of a Go module through both tools, each from cold.

Usage: bench/gremlins.py MODULE@VERSION [--exclude REGEX]

`--exclude` leaves out the files that it matches. gremlins judges a mutant by the tests of its own package, so `mutate`
is given just those. Needs `mutate` (a release build), `gremlins` and `go` on PATH. Run it on a quiet machine.
"""

import argparse
import collections
import difflib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

JOBS = "2"
# Its time limit is a multiple of its first run, which is a cold build. One is the least that it takes.
THEIR_FLAGS = ["--workers", JOBS, "--timeout-coefficient", "1"]
REWRITES = {
    "ARITHMETIC_BASE": {"+": "-", "-": "+", "*": "/", "/": "*", "%": "*"},
    "CONDITIONALS_BOUNDARY": {"<=": "<", ">=": ">", "<": "<=", ">": ">="},
    "CONDITIONALS_NEGATION": {"==": "!=", "!=": "==", "<=": ">", ">=": "<", "<": ">=", ">": "<="},
    "INCREMENT_DECREMENT": {"++": "--", "--": "++"},
    "INVERT_NEGATIVES": {"-": "+"},
}
AGREES = {"KILLED": {"killed", "crashed"}, "TIMED OUT": {"killed", "crashed"}, "LIVED": {"survived"}, "NOT VIABLE": {"invalid"}}


def download(module, scratch):
    """Has Go download the module and what its tests need, so that neither tool waits for the network."""
    printed = subprocess.run(["go", "mod", "download", "-json", module], cwd=scratch, check=True, stdout=subprocess.PIPE)
    copy = shutil.copytree(json.loads(printed.stdout)["Dir"], scratch / "module")
    subprocess.run(["chmod", "-R", "u+w", copy], check=True)
    subprocess.run(["go", "mod", "download"], cwd=copy, check=True)
    return copy


def timed(command, project, scratch):
    """The wall seconds of a command, which starts with empty caches."""
    caches = {name: tempfile.mkdtemp(dir=scratch) for name in ["GOCACHE", "MUTATE_CACHE_DIR"]}
    started = time.perf_counter()
    ran = subprocess.run(command, cwd=project, env=os.environ | caches, capture_output=True, text=True)
    seconds = time.perf_counter() - started
    if ran.returncode not in (0, 1):
        sys.exit(f"{command} failed:\n{ran.stdout}{ran.stderr}")
    print(f"{command[0]:9} {seconds:7.1f} s  {ran.stderr.strip().rpartition(chr(10))[2]}", flush=True)
    return seconds


def diff(project, name, mutation):
    lines = (project / name).read_text().splitlines(keepends=True)
    line, at = lines[mutation["line"] - 1].encode(), mutation["column"] - 1
    old, new = next(pair for pair in REWRITES[mutation["type"]].items() if line.startswith(pair[0].encode(), at))
    mutated = lines.copy()
    mutated[mutation["line"] - 1] = (line[:at] + new.encode() + line[at + len(old):]).decode()
    return "".join(difflib.unified_diff(lines, mutated, f"a/{name}", f"b/{name}"))


def declare(project, report):
    """Declares the mutants that gremlins ran, and returns its verdict on each."""
    (project / "diffs").mkdir()
    config, verdicts = 'sources = ["*.go"]\n[harness]\nrun = "go test ."\n', {}
    for file in report["files"]:
        for mutation in filter(lambda mutation: mutation["status"] in AGREES, file["mutations"]):
            name = f"{file['file_name']}-{mutation['line']}-{mutation['column']}-{mutation['type']}"
            (project / f"diffs/{name}.diff").write_text(diff(project, file["file_name"], mutation))
            config += f'[[mutant]]\nname = "{name}"\nwhy = "From gremlins."\npatch = "diffs/{name}.diff"\n'
            verdicts[name] = mutation["status"]
    (project / "mutants.toml").write_text(config)
    return verdicts


def compare(args, scratch):
    project, report = download(args.module, scratch), scratch / "gremlins.json"
    excluded = [f"--exclude-files={pattern}" for pattern in ["/", args.exclude] if pattern]
    their_time = timed(["gremlins", "unleash", *THEIR_FLAGS, *excluded, "--output", str(report)], project, scratch)
    theirs = declare(project, json.loads(report.read_text()))
    # gremlins too stops at the first test that fails.
    our_time = timed(["mutate", "run", "--fail-fast", "--jobs", JOBS], project, scratch)

    rows = json.loads((project / "reports/matrix.json").read_text())["mutants"]
    for (their, our), count in sorted(collections.Counter((theirs[row["name"]], row["verdict"]) for row in rows).items()):
        print(f"{count:4} {their:11} {our}")
    differing = [row for row in rows if row["verdict"] not in AGREES[theirs[row["name"]]]]
    for row in differing:
        print(f"differs: {row['name']}: {theirs[row['name']]}, but {row['verdict']}")
    print(f"{len(rows) - len(differing)} of {len(rows)} verdicts agree; mutate is {their_time / our_time:.1f} times as fast")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("--exclude")
    with tempfile.TemporaryDirectory() as scratch:
        compare(parser.parse_args(), Path(scratch))
