"""Run the experiments, and write docs/claims.md with its figures."""

import argparse
import sys
from pathlib import Path

from benchmarks.claims import aggregation, chaining, packing, report

EXPERIMENTS = {
    experiment.__name__: experiment
    for module in (chaining, aggregation, packing)
    for experiment in module.EXPERIMENTS
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.claims", description=__doc__)
    parser.add_argument(
        "names", nargs="*", help=f"redraw only these, and leave the page: {', '.join(EXPERIMENTS)}"
    )
    parser.add_argument("--docs", type=Path, default=Path(__file__).parents[2] / "docs")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(EXPERIMENTS):
        parser.error(f"no such experiment: {unknown.pop()}")

    results = {}
    for name in arguments.names or EXPERIMENTS:
        print(f"running {name}", file=sys.stderr)
        experiment = EXPERIMENTS[name]
        results[experiment] = experiment()
        report.draw(results[experiment], arguments.docs / report.figure_path(experiment))
    print(report.table(results.values()))
    if not arguments.names:
        (arguments.docs / "claims.md").write_text(report.page(results), encoding="utf-8")
    return 0 if all(f.holds for result in results.values() for f in result.findings) else 1


if __name__ == "__main__":
    sys.exit(main())
