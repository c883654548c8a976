"""python -m benchmarks.exactness: how many dirty problems end over 1e-6 from their optimum."""

import argparse
import math
from concurrent.futures import ProcessPoolExecutor

from benchmarks.exactness.check import gaps
from benchmarks.exactness.problems import dirty
from logitpath.blocks import cores


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--problems", type=int, default=10_000)
    parser.add_argument("--first", type=int, default=0, help="seed")
    parser.add_argument("--processes", type=int, default=cores())
    options = parser.parse_args()
    seeds, found = range(options.first, options.first + options.problems), []
    with ProcessPoolExecutor(options.processes) as pool:
        for seed, gap in zip(seeds, pool.map(gaps, seeds, chunksize=20), strict=True):
            found.append(gap)
            if len(found) % 500 == 0:
                print(f"{len(found):,} checked", flush=True)
            if not gap.is_exact:
                print(f"seed {seed} ({', '.join(dirty(seed).faults)}): {gap}", flush=True)
    ended = [gap for gap in found if not math.isinf(gap.fit)]
    off = sum(not gap.is_exact for gap in ended)
    print(f"{len(found):,} problems: {len(found) - len(ended)} did not converge, {off} were off.")
    for name in ("fit", "probability", "path"):
        print(f"Largest gap, {name}: {max(getattr(gap, name) for gap in ended):.1e}")


if __name__ == "__main__":
    main()
