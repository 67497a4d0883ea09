#!/usr/bin/env python3
"""Runs the mutants that cargo-mutants lists for a published crate through both tools, on its whole suite.

Usage: bench/cargo-mutants.py CRATE VERSION [--shard K/N]

Needs `mutate` (a release build) and `cargo-mutants` 27.1.0 on PATH. Fails if a verdict differs, or if `mutate` is not 7
times as fast. Run it on a quiet machine, and fix the seed of any test that draws one from the clock.
"""

import json
import sys
from pathlib import Path

import peer

# Its least time limit would otherwise be 20 s, and a lint would make some mutants unviable.
FLAGS = ["--jobs", peer.JOBS, "--minimum-test-timeout=5", "--cap-lints=true"]
AGREEING = {"CaughtMutant": peer.CAUGHT, "Timeout": peer.CAUGHT, "MissedMutant": peer.SURVIVED, "Unviable": peer.INVALID}


def run_peer(project: Path, shard: str, scratch: Path) -> peer.PeerRun:
    command = ["cargo", "mutants", "--shard", shard, "--sharding=round-robin"]
    seconds = peer.timed([*command, *FLAGS, "--output", str(scratch)], project, {0, 2, 3}, is_capped=True)
    outcomes = json.loads((scratch / "mutants.out/outcomes.json").read_text())["outcomes"]
    verdicts = {it["scenario"]["Mutant"]["name"]: it["summary"] for it in outcomes if it["scenario"] != "Baseline"}
    mutants = []
    for listed in json.loads(peer.output([*command, "--list", "--json"], project)):
        verdict = verdicts[listed["name"]]
        mutants.append(peer.Mutant(listed["name"], listed["diff"], verdict, AGREEING[verdict]))
    return peer.PeerRun(seconds, mutants)


if __name__ == "__main__":
    sys.exit(0 if peer.compare_on_crate(__doc__, run_peer, "cargo test", target=7) else 1)
