from functools import partial

from chainreg import EllipsoidPacking, LearnedMetricPacking
from tests.cases import Case

BOX = {"x_range": (0, 1), "preset": "paper"}

CASES = [
    Case("ellipsoid", EllipsoidPacking),
    Case("ellipsoid-paper", partial(EllipsoidPacking, **BOX)),
    Case("learned-metric", LearnedMetricPacking),
    Case("learned-metric-capped", partial(LearnedMetricPacking, max_rows=40)),
    Case("learned-metric-paper", partial(LearnedMetricPacking, **BOX, gate_count=2)),
]
