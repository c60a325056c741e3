"""Runs every learner once, without pytest, for slow emulated processors.

python -m tests.smoke LEVEL...   fails unless one of these SIMD levels is active
python -m tests.smoke --levels   lists the levels that this processor runs
"""

import sys

import numpy as np

import chainreg
from tests.cases import all_cases

LEVELS = ["baseline", "avx2", "avx512"]

if __name__ == "__main__":
    if sys.argv[1:] == ["--levels"]:
        print(*LEVELS[: LEVELS.index(chainreg.simd_level) + 1])
        sys.exit()
    assert chainreg.simd_level in sys.argv[1:], chainreg.simd_level
    for case in all_cases():
        assert np.isfinite(case.make().progressive(*case.stream(600))).all(), case.name
    print(f"Every learner ran at the {chainreg.simd_level} level.")
