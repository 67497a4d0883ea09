#!/usr/bin/env python3
"""Runs the mutants that gremlins tries in the top package of a Go module through both tools.

Usage: bench/gremlins.py MODULE@VERSION [--exclude REGEX]

`--exclude` leaves out the files that it matches. gremlins judges a mutant by the tests of its own package, so `mutate`
is given just those. Needs `mutate` (a release build), `gremlins` and `go` on PATH. Fails if a verdict differs, or if
`mutate` is not 10 times as fast. Run it on a quiet machine.
"""

import argparse
import json
import shutil
import sys
import tempfile
from pathlib import Path

import peer

# Its time limit is a multiple of its first run, which is a cold build. One is the least that it takes.
FLAGS = ["--workers", peer.JOBS, "--timeout-coefficient", "1"]
REWRITES = {
    "ARITHMETIC_BASE": {"+": "-", "-": "+", "*": "/", "/": "*", "%": "*"},
    "CONDITIONALS_BOUNDARY": {"<=": "<", ">=": ">", "<": "<=", ">": ">="},
    "CONDITIONALS_NEGATION": {"==": "!=", "!=": "==", "<=": ">", ">=": "<", "<": ">=", ">": "<="},
    "INCREMENT_DECREMENT": {"++": "--", "--": "++"},
    "INVERT_NEGATIVES": {"-": "+"},
}
AGREEING = {"KILLED": peer.CAUGHT, "TIMED OUT": peer.CAUGHT, "LIVED": peer.SURVIVED, "NOT VIABLE": peer.INVALID}


def download(module: str, scratch: Path) -> Path:
    """Has Go download the module and what its tests need, so that neither tool waits for the network."""
    folder = json.loads(peer.output(["go", "mod", "download", "-json", module], scratch))["Dir"]
    copy = shutil.copytree(folder, scratch / "module")
    peer.output(["chmod", "-R", "u+w", "."], copy)
    peer.output(["go", "mod", "download"], copy)
    return copy


def read_mutant(file: str, source: str, reported: dict) -> peer.Mutant:
    lines = source.splitlines(keepends=True)
    line, at = lines[reported["line"] - 1].encode(), reported["column"] - 1
    old, new = next(pair for pair in REWRITES[reported["type"]].items() if line.startswith(pair[0].encode(), at))
    lines[reported["line"] - 1] = (line[:at] + new.encode() + line[at + len(old) :]).decode()
    name, verdict = f"{file}:{reported['line']}:{reported['column']} {reported['type']}", reported["status"]
    return peer.Mutant(name, peer.diff(file, source, "".join(lines)), verdict, AGREEING[verdict])


def run_peer(project: Path, exclude: str | None, scratch: Path) -> peer.PeerRun:
    report, mutants = scratch / "gremlins.json", []
    excluded = [f"--exclude-files={pattern}" for pattern in ["/", exclude] if pattern]
    seconds = peer.timed(["gremlins", "unleash", *FLAGS, *excluded, "--output", str(report)], project, {0, 1})
    for file in json.loads(report.read_text())["files"]:
        name, source = file["file_name"], (project / file["file_name"]).read_text()
        mutants += [read_mutant(name, source, it) for it in file["mutations"] if it["status"] in AGREEING]
    return peer.PeerRun(seconds, mutants)


def main() -> bool:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("--exclude")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = download(args.module, Path(scratch))
        return peer.compare(project, "*.go", "go test .", run_peer(project, args.exclude, Path(scratch)), target=10)


if __name__ == "__main__":
    sys.exit(0 if main() else 1)
