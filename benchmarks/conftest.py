"""Timing two things side by side, and the closing table of ratios against targets."""

import time
from typing import NamedTuple

import numba
import pytest

from stck.engine.simd.lane_math import register_lanes

ROUNDS = 5


class Line(NamedTuple):
    work: str
    baseline: str
    figures: str
    ratio: float | None
    at_least: float | None = None
    at_most: float | None = None
    needs_avx512: bool = False  # with narrower vectors, the line only reports

    @property
    def holds(self):
        return (self.at_least or 0) <= (self.ratio or 0) <= (self.at_most or float("inf"))

    def cells(self):
        target = (
            f">= {self.at_least:g}"
            if self.at_least
            else f"<= {self.at_most:g}"
            if self.at_most
            else ""
        )
        verdict = target and ("ok" if self.holds else "MISSED")
        ratio = "" if self.ratio is None else f"{self.ratio:.{2 if self.ratio > 1 else 3}f}"
        return self.work, self.baseline, self.figures, ratio, target, verdict


LINES = []


@pytest.fixture
def record():
    return lambda *facts, **target: LINES.append(Line(*facts, **target))


@pytest.fixture
def compare(benchmark, record):
    """Time `ours` and `theirs` in turns after a warm-up, and return both results.

    The ratio of the best times is a speed-up, or with `at_most` a cost.
    """

    def run(work, ours, baseline, theirs, **target):
        results, their_times = (ours(), theirs()), []

        def time_theirs():
            start = time.perf_counter()
            theirs()
            their_times.append(time.perf_counter() - start)

        benchmark.pedantic(ours, setup=time_theirs, rounds=ROUNDS)
        our_best, their_best = benchmark.stats.stats.min, min(their_times)
        ratio = our_best / their_best if "at_most" in target else their_best / our_best
        figures = f"{our_best:.3f} s / {their_best:.3f} s"
        record(work, baseline, figures, ratio, needs_avx512="at_least" in target, **target)
        return results

    return run


def pytest_sessionfinish(session):
    if not all(line.holds for line in LINES if register_lanes() == 8 or not line.needs_avx512):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.hookimpl(trylast=True)
def pytest_terminal_summary(terminalreporter):
    terminalreporter.section(
        f"{numba.get_num_threads()} threads, {64 * register_lanes()}-bit vectors"
    )
    rows = [
        ("work", "baseline", "stck / baseline", "ratio", "target", ""),
        *(line.cells() for line in LINES),
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        terminalreporter.write_line("  ".join(map(str.ljust, row, widths)).rstrip())
