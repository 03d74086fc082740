"""prof-whatif and the causes against real second runs of a simulator.

A case's second_runs.json has its `cycles`, and `second_runs`: for each, the options of prof-whatif
that should predict it (`whatif`), and the cycles that it saved (`saved_cycles`)."""

import json
from dataclasses import dataclass

LAYOUT_OPTIONS = ("-pad", "-transpose", "-align", "-reorder", "-split")
CAUSES = {"-perfect l1d": "memory", "-perfect branch": "branch"}


@dataclass(frozen=True)
class Prediction:
    whatif: str
    ours: float
    truth: float
    run_cycles: int
    range: tuple = ()

    @property
    def is_layout(self):
        return self.whatif.startswith(LAYOUT_OPTIONS)

    @property
    def is_in_range(self):
        return self.range[0] <= self.truth <= self.range[1]

    @property
    def has_wrong_sign(self):
        """Of a change that moves the run by over 3%: all of its range is on the wrong side."""
        low, high = self.range
        matters = abs(self.truth) > 0.03 * self.run_cycles
        return matters and (high <= 0 if self.truth > 0 else low >= 0)


@dataclass(frozen=True)
class Verdict:
    changes: list
    causes: dict
    from_scratch: Prediction

    @property
    def layouts(self):
        return [it for it in self.changes if it.is_layout]

    @property
    def machines(self):
        return [it for it in self.changes if not it.is_layout]


def error_of(predictions):
    """The sum of |ours - truth| over the sum of |truth|."""
    wrong = sum(abs(it.ours - it.truth) for it in predictions)
    return wrong / sum(abs(it.truth) for it in predictions)


def judge(case):
    truth = json.loads((case.folder / "second_runs.json").read_text())
    runs, cycles = truth["second_runs"], truth["cycles"]
    summary, alone, *answers = case.ask(
        "prof-summary", "prof-whatif -from-scratch", *(f"prof-whatif {it['whatif']}" for it in runs)
    )
    changes = [
        Prediction(
            it["whatif"], ours["saved_cycles"], it["saved_cycles"], cycles, (*ours["saved_range"],)
        )
        for it, ours in zip(runs, answers)
    ]
    causes = {
        cause: Prediction(it.whatif, summary["causes"][cause], it.truth, cycles)
        for it in changes
        if (cause := CAUSES.get(it.whatif))
    }
    return Verdict(
        changes, causes, Prediction("", alone["modelled_cycles"]["before"], cycles, cycles)
    )


def _cause_cell(it):
    if it is None:
        return f"{'-':>17}"
    gap = it.ours - it.truth
    return f"{gap / max(it.truth, 1):>+9.1%} {gap / it.run_cycles:>+7.1%}"


def print_verdicts(verdicts, in_full=False):
    print("\nErrors against second runs. A cause's is given of its true cycles, and of the run")
    print(f"{'':<24}{'cycles':>8}{'machine':>9}{'layout':>8}{'memory':>17}{'branch':>17}")
    for name, it in verdicts.items():
        print(
            f"{name:<24}{it.from_scratch.ours / it.from_scratch.truth - 1:>+8.1%} "
            + "".join(
                f"{error_of(some):>8.1%}" if some else f"{'-':>8}"
                for some in (it.machines, it.layouts)
            )
            + "".join(_cause_cell(it.causes.get(cause)) for cause in CAUSES.values())
        )
        for change in it.changes if in_full else ():
            ours = "{:>10,} ({:,} to {:,})".format(change.ours, *change.range)
            print(f"  {change.whatif:<44}{ours}, truly {change.truth:,}")
    changes = [change for it in verdicts.values() for change in it.changes]
    print(
        f"Of {len(changes)} changes, {sum(it.is_in_range for it in changes)} have the truth in "
        f"their range, and {sum(it.has_wrong_sign for it in changes)} that matter the wrong sign."
    )
