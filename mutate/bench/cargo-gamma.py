#!/usr/bin/env python3
"""Runs the mutants that cargo-gamma makes of a published crate through both tools.

Usage: bench/cargo-gamma.py CRATE VERSION [--shard K/N]

cargo-gamma runs no doc tests, so `mutate` is given none. Needs `mutate` (a release build) and `cargo-gamma` 0.4.0 on PATH.
Fails if a verdict differs, or if `mutate` is not twice as fast. Run it on a quiet machine.
"""

import json
import sys
from pathlib import Path

import peer

# Its memory control needs systemd.
FLAGS = ["--jobs", peer.JOBS, "--no-relaunch", "--memory", "off"]
AGREEING = {
    "Killed": peer.CAUGHT,
    "Timeout": peer.CAUGHT,
    "Survived": peer.SURVIVED,
    "NoCoverage": peer.SURVIVED,
    "CompileError": peer.INVALID,
}


def offset(text: str, position: dict[str, int]) -> int:
    return sum(len(line) + 1 for line in text.split("\n")[: position["line"] - 1]) + position["column"] - 1


def replacement(old: str, reported: dict) -> str:
    """The report gives some mutants in a shorthand, and not as the code that takes the place of `old`."""
    mutator, new = reported["mutatorName"], reported["replacement"]
    if mutator.startswith("fn_value."):
        return f"{{ {new} }}"
    if mutator.startswith("logical."):
        return f"({new})"
    if mutator == "match_arm.never_matches":
        return f"{old} if false"
    if mutator == "call.replace_with_default":
        return f"(if false {{ {old} }} else {{ {new} }})"
    if mutator == "call_result.default":
        return f"({{ let mut value = {old}; value = Default::default(); value }})"
    if new.startswith("::gamma_rt::panic_on_failure("):
        return f"({old.removesuffix('?')}).into_iter().next().unwrap()"
    return new


def read_mutant(file: str, source: str, reported: dict) -> peer.Mutant:
    start, end = (offset(source, reported["location"][side]) for side in ["start", "end"])
    mutated = source[:start] + replacement(source[start:end], reported) + source[end:]
    name = f"{file}:{reported['location']['start']['line']} {reported['mutatorName']}"
    # It reports a hang as a survivor, with that reason.
    verdict = "Timeout" if reported.get("statusReason", "").startswith("timed out") else reported["status"]
    return peer.Mutant(name, peer.diff(file, source, mutated), verdict, AGREEING[verdict])


def read_report(file: Path) -> list[peer.Mutant]:
    mutants = []
    for name, entry in json.loads(file.read_text())["files"].items():
        mutants += [read_mutant(name, entry["source"], it) for it in entry["mutants"] if it["status"] in AGREEING]
    return mutants


def run_peer(project: Path, shard: str, scratch: Path) -> peer.PeerRun:
    index, count = shard.split("/")
    places = ["--cache-dir", str(scratch / "cache"), "--artifact-dir", str(scratch / "artifacts")]
    command = ["cargo", "gamma", "run", *FLAGS, *places, "--shard-index", index, "--shard-count", count]
    seconds = peer.timed(command, project, {0}, is_capped=True)
    return peer.PeerRun(seconds, read_report(scratch / "artifacts/gamma-report.json"))


if __name__ == "__main__":
    sys.exit(0 if peer.compare_on_crate(__doc__, run_peer, "cargo test --tests", target=2) else 1)
