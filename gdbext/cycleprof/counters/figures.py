"""From counts to spreads and derived metrics. It needs no GDB."""

from __future__ import annotations

import statistics
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .results import CountSpread, Metric


class _Formula(NamedTuple):
    name: str
    # For each side, the first choice that has been counted. "+" adds events.
    above: Sequence[str]
    below: Sequence[str]
    scale: float = 1


_FLOPS = ("PAPI_FP_OPS", "PAPI_SP_OPS+PAPI_DP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS")
_ACCESSES = ("PAPI_L1_DCA", "PAPI_LST_INS", "PAPI_LD_INS+PAPI_SR_INS")
_TIME = ("task-clock", "cpu-clock")
_FORMULAS = {
    "cpi": _Formula("CPI", ["cycles"], ["instructions"]),
    "ipc": _Formula("IPC", ["instructions"], ["cycles"]),
    "mips": _Formula("MIPS", ["instructions"], _TIME, 1e3),
    "mflops": _Formula("MFLOPS", _FLOPS, _TIME, 1e3),
    "l1d_miss_rate": _Formula("L1D miss rate", ["PAPI_L1_DCM"], _ACCESSES),
    "l2d_miss_rate": _Formula("L2D miss rate", ["PAPI_L2_DCM"], ["PAPI_L2_DCA"]),
    "l2_miss_rate": _Formula("L2 miss rate", ["PAPI_L2_TCM"], ["PAPI_L2_TCA"]),
    "l3_miss_rate": _Formula("L3 miss rate", ["PAPI_L3_TCM"], ["PAPI_L3_TCA"]),
    "cache_miss_rate": _Formula("cache miss rate", ["cache-misses"], ["cache-references"]),
    "dtlb_miss_rate": _Formula("DTLB miss rate", ["PAPI_TLB_DM"], _ACCESSES),
    "mispredict_rate": _Formula("mispredict rate", ["branch-misses"], ["branches", "PAPI_BR_CN"]),
}


class Total(NamedTuple):
    name: str
    counted: int
    # What GDB's stops are estimated to have added.
    added: float
    # What single steps may have added besides.
    doubtful: float = 0


def _side(choices: Sequence[str], totals: Mapping[str, Total]) -> list[Total]:
    for choice in choices:
        if all(key in totals for key in choice.split("+")):
            return [totals[key] for key in choice.split("+")]
    return []


def _metric(formula: _Formula, totals: Mapping[str, Total]) -> Metric:
    sides = [_side(it, totals) for it in (formula.above, formula.below)]
    texts = [" + ".join(it.name for it in side) for side in sides]
    metric = Metric(name=formula.name, value=None, formula="", missing=None)
    if not all(sides):
        needed = [it[0] for it, side in zip((formula.above, formula.below), sides) if not side]
        metric["missing"] = f"it needs {' and '.join(needed)}"
        return metric
    metric["formula"] = " / ".join(f"({it})" if " " in it else it for it in texts)
    above, below = (sum(it.counted - it.added for it in side) for side in sides)
    swamped = [it.name for side in sides for it in side if it.added > it.counted / 2 > 0]
    doubted = [it.name for side in sides for it in side if it.doubtful > it.counted / 10 > 0]
    if swamped:
        metric["missing"] = f"most of {swamped[0]} is GDB's stops"
    elif doubted:
        metric["missing"] = f"much of {doubted[0]} may be single steps"
    elif below <= 0:
        metric["missing"] = f"{texts[1]} is 0"
    else:
        metric["value"] = formula.scale * max(above, 0) / below
    return metric


def metrics(totals: Mapping[str, Total]) -> dict[str, Metric]:
    """`totals` has only what was counted, by perf's name where there is one."""
    return {key: _metric(formula, totals) for key, formula in _FORMULAS.items()}


def spread(counts: Sequence[int]) -> CountSpread | None:
    if not counts:
        return None
    is_one = len(counts) == 1
    # The library wants two counts or more.
    lower, median, upper = statistics.quantiles([*counts] * (1 + is_one), method="inclusive")
    return CountSpread(
        count=len(counts),
        min=min(counts),
        median=median,
        mean=statistics.fmean(counts),
        max=max(counts),
        lower_quartile=lower,
        upper_quartile=upper,
        deviation=None if is_one else statistics.stdev(counts),
    )
