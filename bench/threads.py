#!/usr/bin/env python3
"""Runs the workloads whose rules all have a key on one thread and on several, and prints the gain.

    threads.py --reflex bin/reflex [NAME...] [--threads N] [--events N] [--seed S] [--dir DIR]

It exits 1 if the match counts differ, or if the geometric mean of the gains is under 0.8 times the threads.
"""
import argparse
import statistics
import sys
import tempfile
from pathlib import Path

from compare import measure
from workloads import WORKLOADS, write

KEYED = ["sliding", "timeout", "sequence", "recognize", "join", "table", "compound", "silence", "contexts", "outer"]
GAIN_FOR_EACH_THREAD = 0.8
COLUMNS = "{:<11}{:>9}{:>14}{:>16}{:>7}  {}"


def gain(reflex: str, folder: str, name: str, threads: int) -> tuple[float, bool]:
    rules, events = Path(folder, f"{name}.epl"), Path(folder, f"{name}.jsonl")
    one, several = (measure(reflex, "bench", "--rules", rules, "--threads", str(n), "--output", "json", events) for n in (1, threads))
    ratio, same = several.events_per_second / one.events_per_second, several.matches == one.matches
    print(COLUMNS.format(name, one.matches, f"{one.events_per_second / 1e6:.2f}", f"{several.events_per_second / 1e6:.2f}",
                         f"{ratio:.2f}x", "" if same else f"WRONG: {several.matches} matches"), flush=True)
    return ratio, same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("names", nargs="*", default=KEYED, help=" ".join(WORKLOADS))
    parser.add_argument("--reflex", default="bin/reflex")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--events", type=int, default=1_000_000)
    parser.add_argument("--seed", default="1")
    parser.add_argument("--dir", help="use the workloads that workloads.py has written there, instead of writing them")
    args = parser.parse_args()
    if unknown := [name for name in args.names if name not in WORKLOADS]:
        parser.error(f"no workload is named {', '.join(unknown)}; there are {', '.join(WORKLOADS)}")
    print(COLUMNS.format("workload", "matches", "1 thread M/s", f"{args.threads} threads M/s", "gain", ""), flush=True)
    results = []
    for name in args.names:
        with tempfile.TemporaryDirectory() as scratch:
            if not args.dir:
                write(scratch, name, args.events, args.seed)
            results.append(gain(args.reflex, args.dir or scratch, name, args.threads))
    mean, target = statistics.geometric_mean(ratio for ratio, _ in results), GAIN_FOR_EACH_THREAD * args.threads
    print(f"geometric mean {mean:.2f}x, target {target:.2f}x")
    return 0 if mean >= target and all(same for _, same in results) else 1


if __name__ == "__main__":
    sys.exit(main())
