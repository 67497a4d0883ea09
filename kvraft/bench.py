#!/usr/bin/env python3
"""Measures the figures of docs/simulator-performance.md. Run it on a quiet machine.

    kvraft/bench.py                 every benchmark; this takes about an hour on 2 cores
    kvraft/bench.py speed loop      some of them

HISTORIES may name a folder of .jsonl histories for `speed` to check.
"""

import json
import os
import re
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TARGET = Path(os.environ.get("CARGO_TARGET_DIR", ROOT / "target")).resolve()
SIM = TARGET / "sim/kvraft-sim"
MUTATE = os.environ.get("MUTATE", TARGET / "release/mutate")
# Benchmarks that edit the project do so in a copy, at a fixed place so that its builds stay warm.
COPY = Path(tempfile.gettempdir()) / "mutate-bench"
# The search was developed on seeds below 100,000.
FRESH_SEEDS = ["--first-seed", "5000001"]
CLASSIC_PROPERTIES = {"election-safety", "leader-append-only", "log-matching", "leader-completeness",
                      "state-machine-safety", "linearizability"}
TECHNIQUES = ["moments", "strays", "storms", "rot", "strands", "checkups", "takeovers", "successions", "comebacks",
              "backlogs", "members", "stalls", "fast-restarts", "late-messages", "companions"]
# Each is the `sim` profile with these changes.
PROFILES = [{}, {"OPT_LEVEL": "1"}, {"INCREMENTAL": "false", "CODEGEN_UNITS": "1", "LTO": "fat"}]

Timed = namedtuple("Timed", "out wall cpu")


def timed(*command, cwd=ROOT, codes=(0, 1), env=None):
    def cpu():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    wall_before, cpu_before = time.perf_counter(), cpu()
    done = subprocess.run([str(word) for word in command], cwd=cwd, env=env, capture_output=True, text=True)
    if done.returncode not in codes:
        sys.exit(f"{command} failed:\n{done.stderr}")
    return Timed(done.stdout, time.perf_counter() - wall_before, cpu() - cpu_before)


def fastest(*commands):
    """The fastest of seven runs of each. They take turns, so that a slow spell of the machine favours none."""
    rounds = [[timed(*command) for command in commands] for _ in range(7)]
    return [min(runs, key=lambda run: run.wall) for runs in zip(*rounds)]


def cargo_build(*args, cwd=ROOT):
    return timed("cargo", "build", "--locked", *args, cwd=cwd, codes=(0,))


def copy_project(worker_flags=""):
    if "MUTATE" not in os.environ:
        cargo_build("--release", "-p", "mutate")
    shutil.rmtree(COPY, ignore_errors=True)
    shutil.copytree(ROOT, COPY, ignore=shutil.ignore_patterns(".git", "target", "node_modules"))
    config = COPY / "mutants.toml"
    # A mutant's own budget would give it more seeds than a benchmark asks for.
    text = re.sub(r"(?m)^budget = \d+\n(?!kills)", "", config.read_text())
    config.write_text(text.replace('"{exe} worker"', f'"{{exe}} worker {worker_flags}"'))


def catalogue(*flags):
    """Runs the copy's catalogue, and returns the mutants that are meant to be caught."""
    with tempfile.TemporaryDirectory() as out:
        timed(MUTATE, "run", "--out", out, *flags, cwd=COPY)
        mutants = json.loads(Path(out, "matrix.json").read_text())["mutants"]
    return [mutant for mutant in mutants if not mutant.get("accept")]


def seeds_per_catch(mutant):
    """A mutant that is expected to panic is caught by that too. One that is never caught counts as its whole budget."""
    catches = mutant["kills"] + (mutant["crashes"] if mutant.get("expect") == "panic" else 0)
    return mutant["runs"] / max(catches, 1)


def seeds_per_classic_catch(mutant):
    """A run may break several of the six, so the most frequent one gives an upper bound."""
    catches = max((runs for name, runs in mutant["properties"].items() if name in CLASSIC_PROPERTIES), default=0)
    return f"{mutant['runs'] / catches:.1f}" if catches else "never"


def speed():
    cargo_build("--profile", "sim", "-p", "kvraft-sim")
    classic = [SIM, "campaign", "--preset", "classic", "--json"]
    ours, parallel, longer, aimed = fastest(
        [*classic, "--seeds", 1000, "--jobs", 1],
        [*classic, "--seeds", 1000, "--jobs", 2],
        [*classic, "--seeds", 100, "--jobs", 1, "--duration", 60],
        [SIM, "campaign", "--seeds", 1000, "--jobs", 1],
    )
    print(f"messages a CPU-second: {json.loads(ours.out)['counts']['messages'] / ours.cpu:,.0f}")
    print(f"2 threads against 1: {ours.wall / parallel.wall:.2f}")
    print(f"a run 10 times longer: {10 * longer.cpu / ours.cpu:.1f} times the time")
    print(f"seeds a CPU-second, default preset: {1000 / aimed.cpu:.0f}")
    if "HISTORIES" in os.environ:
        files = sorted(Path(os.environ["HISTORIES"]).glob("*.jsonl"))
        print(f"check-history, {len(files)} files: {fastest([SIM, 'check-history', *files])[0].cpu:.3f} s of CPU")


def edit_one_line():
    source = COPY / "kvraft/src/limits.rs"
    old = "waiting_read_bytes: 16 * "
    assert old in source.read_text()
    source.write_text(source.read_text().replace(old, f"{old}MIB + {time.time_ns() % 997} * "))


def after_an_edit(*flags):
    # Warms the kind of build that is to be timed.
    timed(MUTATE, "run", *(["figure8"] if flags else []), "--budget", 1, *flags, cwd=COPY)
    edit_one_line()
    return timed(MUTATE, "run", "--budget", 2000, *flags, cwd=COPY).wall


def loop():
    copy_project()
    # The long run stands between the short ones, since the machine's speed drifts.
    before, isolated, after = after_an_edit(), after_an_edit("--isolated"), after_an_edit()
    print(f"after a one-line edit: {before:.1f} s and {after:.1f} s; with --isolated {isolated:.1f} s; "
          f"ratio {isolated / statistics.mean([before, after]):.1f}")
    print(f"with nothing changed: {timed(MUTATE, 'run', '--budget', 2000, cwd=COPY).wall:.2f} s")


def profiles():
    print("| changes to the profile | build | run | both |\n|---|--:|--:|--:|")
    for changes in PROFILES:
        copy_project()
        env = os.environ | {f"CARGO_PROFILE_SIM_{key}": value for key, value in changes.items()}
        run = lambda budget: timed(MUTATE, "run", "--budget", budget, cwd=COPY, env=env).wall
        run(1)
        edit_one_line()
        build, seeds = run(1), run(2000)
        print(f"| {changes or 'none'} | {build:.0f} s | {seeds:.0f} s | {build + seeds:.0f} s |", flush=True)


def search():
    copy_project()
    mutants = sorted(catalogue("--full", "--budget", 2000, *FRESH_SEEDS), key=seeds_per_catch)
    for mutant in mutants:
        print(f"{mutant['name']:40}{seeds_per_catch(mutant):8.1f}   {mutant['kills']:4} kills {mutant['crashes']:4} crashes"
              f"   by one of the classic six: {seeds_per_classic_catch(mutant)}")
    print(f"median: {statistics.median(map(seeds_per_catch, mutants)):.1f}")


def ablation():
    rows = json.loads((ROOT / "reports/matrix.json").read_text())["mutants"]
    deep = [row["name"] for row in rows if not row.get("accept") and seeds_per_catch(row) > 10]
    print(f"{len(deep)} mutants\n| without | geometric mean | missed | hit hardest |\n|---|--:|--:|---|")
    whole = None
    for technique in [None, *TECHNIQUES]:
        copy_project(f"--without {technique}" if technique else "")
        # Other seeds than those that chose them.
        mutants = catalogue(*deep, "--kills", 3, "--budget", 1500, "--first-seed", 6000001)
        means = {mutant["name"]: seeds_per_catch(mutant) for mutant in mutants}
        missed = sum(mutant["verdict"] == "survived" for mutant in mutants)
        whole = whole or means
        worst = max(means, key=lambda name: means[name] / whole[name])
        hit = f"`{worst}`: {whole[worst]:.0f} to {means[worst]:.0f}" if technique else ""
        print(f"| {technique or 'nothing'} | {statistics.geometric_mean(means.values()):.0f} | {missed} | {hit} |", flush=True)


def shrink():
    # The woven build serves all mutants: a wrapper keeps it, and notes the switch of each.
    woven, switches = COPY.with_suffix(".woven"), COPY.with_suffix(".switches")
    switches.write_text("")
    copy_project()
    config = COPY / "mutants.toml"
    wrapper = f"sh -c 'cp -u $0 {woven}; echo $MUTATE_ACTIVE >> {switches}; exec $0 worker' {{exe}}"
    config.write_text(config.read_text().replace("{exe} worker ", wrapper))
    catalogue("--kills", 1, "--fresh", "--jobs", 1)
    report_shrinking(woven, sorted(set(switches.read_text().split())))


def report_shrinking(woven, switches):
    results = []
    for switch in switches:
        mutant = ["env", f"MUTATE_ACTIVE={switch}", woven]
        batches = (timed(*mutant, "campaign", "--seeds", size, "--first-seed", first, "--json") for first, size in
                   [(1, 10), (11, 90), (101, 400), (501, 1500)])
        failures = (failure for batch in batches for failure in json.loads(batch.out)["failures"])
        seed = next((failure["seed"] for failure in failures if failure["property"]), None)
        if seed:
            shrunk = timed(*mutant, "replay", "--seed", seed, "--shrink", "--json", "--save", os.devnull)
            before, after = (json.loads(shrunk.out)[size] for size in ["before", "after"])
            results.append((before["faults"], after["faults"], before["events"] / after["events"], shrunk.cpu))
    before, after, ratios, seconds = zip(*results)
    print(f"{len(results)} failures; medians: {statistics.median(before)} faults to {statistics.median(after)}, "
          f"{statistics.median(ratios):.1f} times fewer events, {statistics.median(seconds):.2f} s of CPU; "
          f"at most {max(after)} faults and {max(seconds):.2f} s")


BENCHMARKS = {benchmark.__name__: benchmark for benchmark in [speed, loop, profiles, search, ablation, shrink]}

if __name__ == "__main__":
    if not set(sys.argv[1:]) <= set(BENCHMARKS):
        sys.exit(f"{__doc__}\nBenchmarks: {', '.join(BENCHMARKS)}")
    for name in sys.argv[1:] or BENCHMARKS:
        print(f"\n== {name}", flush=True)
        BENCHMARKS[name]()
