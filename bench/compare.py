#!/usr/bin/env python3
"""Runs workloads through Esper and then Reflex, and prints how they compare with the targets.

    compare.py --reflex bin/reflex [NAME...] [--events N] [--seed S] [--dir DIR]

It exits 1 if the engines' match counts differ, or if Reflex misses a target.
Esper needs java, javac, mvn and 6 GB of memory.
"""
import argparse
import json
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from workloads import WORKLOADS, Workload, write

PEER = Path(__file__).parent / "esper" / "peer"
SMALL_STATE = 4_000_000  # below this many bytes, a heap measurement is mostly noise
COLUMNS = "{:<11}{:>9}{:>11}{:>12}{:>8}{:>8}{:>10}{:>11}{:>7}{:>8}  {}"


@dataclass(frozen=True)
class Figures:
    events: int
    matches: int
    events_per_second: int
    state_bytes: int


def measure(*command: str | Path) -> Figures:
    run = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True)
    return Figures(**json.loads(run.stdout))


def faults(workload: Workload, esper: Figures, reflex: Figures) -> list[str]:
    found = []
    if (reflex.events, reflex.matches) != (esper.events, esper.matches):
        found.append(f"WRONG: Reflex had {reflex.matches} matches in {reflex.events} events")
    if reflex.events_per_second < workload.speed * esper.events_per_second:
        found.append("too slow")
    if reflex.state_bytes > (workload.state * esper.state_bytes if esper.state_bytes > SMALL_STATE else SMALL_STATE):
        found.append("too much state")
    return found


def row(name: str, esper: Figures, reflex: Figures, verdict: str) -> str:
    workload, weighed = WORKLOADS[name], esper.state_bytes > SMALL_STATE
    return COLUMNS.format(
        name, esper.matches, f"{esper.events_per_second / 1e6:.2f}", f"{reflex.events_per_second / 1e6:.2f}",
        f"{reflex.events_per_second / esper.events_per_second:.1f}x", f"{workload.speed:g}x",
        f"{esper.state_bytes / 1e6:.1f}", f"{reflex.state_bytes / 1e6:.1f}",
        f"{reflex.state_bytes / esper.state_bytes:.0%}" if weighed else "-", f"{workload.state:.0%}" if weighed else "-", verdict)


def compare(reflex_path: str, folder: str, name: str) -> bool:
    rules, events = Path(folder, f"{name}.epl"), Path(folder, f"{name}.jsonl")
    try:
        esper = measure(PEER, "bench", rules, events)
        reflex = measure(reflex_path, "bench", "--rules", rules, "--output", "json", events)
    except subprocess.CalledProcessError as failure:
        print(f"{name:<11}{failure.cmd[0]} exited with {failure.returncode}", flush=True)
        return False
    found = faults(WORKLOADS[name], esper, reflex)
    print(row(name, esper, reflex, ", ".join(found) or "ok"), flush=True)
    return not found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=list(WORKLOADS), help=" ".join(WORKLOADS))
    parser.add_argument("--reflex", default="bin/reflex")
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--dir", help="use the workloads that workloads.py has written there, instead of writing them")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in WORKLOADS]:
        parser.error(f"no workload is named {', '.join(unknown)}; there are {', '.join(WORKLOADS)}")
    if missing := [program for program in (args.reflex, "java") if not shutil.which(program)]:
        parser.error(f"cannot find {' or '.join(missing)}")
    print(COLUMNS.format("workload", "matches", "Esper M/s", "Reflex M/s", "speed", "target", "Esper MB", "Reflex MB", "state", "target", ""), flush=True)
    passed = True
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            if not args.dir:
                write(scratch, name, args.events, args.seed)
            passed &= compare(args.reflex, args.dir or scratch, name)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
