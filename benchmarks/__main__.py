"""Time each feature beside its peers and print the results as Markdown tables."""

import argparse
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks.harness import measure

AREAS = ["clustering", "linear", "factors", "covers", "reading", "swarms", "interfaces"]


def cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    return "" if value is None else str(value)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("areas", nargs="*", default=AREAS, help=f"any of {', '.join(AREAS)}")
    parser.add_argument("--seed", type=int, default=2027, help="seed of the generated inputs")
    parser.add_argument("--data", type=Path, help="folder of public data; see docs/benchmarks.md")
    parser.add_argument("--only", default="", help="keep cases whose feature or size has this text")
    options = parser.parse_args()

    for area in options.areas:
        cases = import_module(f"benchmarks.speed.{area}").cases(options.seed, options.data)
        print(f"\n## {area}\n")
        with threadpool_limits(1):
            wanted = (case for case in cases if options.only in f"{case.feature} {case.size}")
            for number, row in enumerate(row for case in wanted for row in measure(case)):
                if number == 0:
                    print("|", " | ".join(row), "|\n|" + "---|" * len(row))
                print("|", " | ".join(map(cell, row.values())), "|", flush=True)


if __name__ == "__main__":
    main()
