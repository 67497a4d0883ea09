"""What the benchmarks against other mutation tools share: the same mutants go through both, each from cold."""

import argparse
import collections
import difflib
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

JOBS = "2"
CAUGHT = frozenset({"killed", "crashed"})
SURVIVED = frozenset({"survived"})
INVALID = frozenset({"invalid"})
# The peers have no cap of their own for a mutant that allocates without end.
PEER_MEMORY = 4 << 30


@dataclass
class Mutant:
    """A mutant of the peer's, with its verdict there and those of ours that agree."""

    name: str
    diff: str
    verdict: str
    agreeing: frozenset[str]


@dataclass
class PeerRun:
    seconds: float
    mutants: list[Mutant]


def output(command: list[str], folder: Path) -> bytes:
    return subprocess.run(command, cwd=folder, check=True, stdout=subprocess.PIPE).stdout


def download_crate(name: str, version: str, scratch: Path) -> Path:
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


def diff(file: str, old: str, new: str) -> str:
    return "".join(difflib.unified_diff(old.splitlines(True), new.splitlines(True), f"a/{file}", f"b/{file}"))


def cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (PEER_MEMORY, PEER_MEMORY))


def cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def timed(command: list[str], project: Path, exit_codes: set[int], is_capped: bool = False) -> float:
    """Runs a command with empty caches, prints its times and its last note, and returns its wall seconds."""
    with tempfile.TemporaryDirectory() as caches:
        environment = os.environ | {name: f"{caches}/{name}" for name in ["GOCACHE", "MUTATE_CACHE_DIR"]}
        # The manual of cargo-mutants advises no debug information. Backtraces would slow it down too.
        environment |= {"RUST_BACKTRACE": "0", "CARGO_PROFILE_DEV_DEBUG": "0"}
        environment.pop("CARGO_TARGET_DIR", None)
        started, cpu_before = time.perf_counter(), cpu_seconds()
        prepare = cap_memory if is_capped else None
        ran = subprocess.run(command, cwd=project, env=environment, capture_output=True, text=True, preexec_fn=prepare)
        seconds, cpu = time.perf_counter() - started, cpu_seconds() - cpu_before
    if ran.returncode not in exit_codes:
        sys.exit(f"{' '.join(command)} failed:\n{ran.stdout}{ran.stderr}")
    note = ran.stderr.strip().rpartition("\n")[2]
    print(f"{' '.join(command[:2]):16} {seconds:7.1f} s wall {cpu:7.1f} s CPU  {note}", flush=True)
    return seconds


def declare(project: Path, sources: str, run: str, mutants: list[Mutant]) -> None:
    (project / "diffs").mkdir(exist_ok=True)
    config = f'sources = ["{sources}"]\n[harness]\nrun = "{run}"\n'
    for number, mutant in enumerate(mutants):
        (project / f"diffs/{number}.diff").write_text(mutant.diff)
        why = json.dumps(mutant.name, ensure_ascii=False)
        config += f'[[mutant]]\nname = "m{number}"\nwhy = {why}\npatch = "diffs/{number}.diff"\n'
    (project / "mutants.toml").write_text(config)


def compare(project: Path, sources: str, run: str, peer: PeerRun, target: float) -> bool:
    """Has `mutate` try the peer's mutants, and tells whether all verdicts agree and it is `target` times as fast."""
    declare(project, sources, run, peer.mutants)
    with tempfile.TemporaryDirectory() as out:
        # The peers too stop at the first failure.
        seconds = timed(["mutate", "run", "--fail-fast", "--jobs", JOBS, "--out", out], project, {0, 1})
        verdicts = [row["verdict"] for row in json.loads(Path(out, "matrix.json").read_text())["mutants"]]
    pairs = list(zip(peer.mutants, verdicts))
    for (theirs, ours), count in sorted(collections.Counter((mutant.verdict, ours) for mutant, ours in pairs).items()):
        print(f"{count:4} {theirs:13} {ours}")
    differing = [(mutant, ours) for mutant, ours in pairs if ours not in mutant.agreeing]
    for mutant, ours in differing:
        print(f"differs: {mutant.name}: {mutant.verdict}, but {ours}")
    ratio = peer.seconds / seconds
    print(f"{len(pairs) - len(differing)} of {len(pairs)} verdicts agree; mutate is {ratio:.1f} times as fast")
    return not differing and ratio >= target


def compare_on_crate(usage: str, run_peer: Callable[[Path, str, Path], PeerRun], run: str, target: float) -> bool:
    """Compares the two tools on the crate and the shard that the command line names."""
    parser = argparse.ArgumentParser(description=usage)
    parser.add_argument("crate")
    parser.add_argument("version")
    parser.add_argument("--shard", default="0/1")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = download_crate(args.crate, args.version, Path(scratch))
        return compare(project, "src", run, run_peer(project, args.shard, Path(scratch)), target)
