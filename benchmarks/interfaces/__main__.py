"""Print the time of every learner and public function through each way in."""

import argparse

from benchmarks.interfaces import scaling, ways_in

PARTS = {
    part.__name__: part
    for part in (
        ways_in.learning,
        scaling.rows,
        scaling.inputs,
        ways_in.trained,
        ways_in.small_models,
        scaling.functions,
        ways_in.command,
        scaling.machine,
    )
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    for name in parser.parse_args().only:
        print(f"\n## {PARTS[name].__doc__}")
        PARTS[name]()
