"""Prints how far the models are from the simulator's own truth."""

import csv
import io
import os
import sys
import tempfile

from bench.second_runs import judge, print_verdicts
from support.cases import find_case, names_with, names_with_second_runs
from support.product import run

CAUSE_CASES = ("foo", "foo-padded", "matmul-ijk", "matmul-ikj", "stencil", "matvec")
TRUTHS = {"memory": "cycles_with_perfect_l1d", "branch": "cycles_with_perfect_branch_prediction"}
SMALLEST_FUNCTION = 2000


def cause_rows(name):
    """For each large function: its name, and for each cause our cycles and those truly saved."""
    case = find_case(name)
    ours = {row["symbol"]: row for row in case.ask("prof-top -limit 0 functions")["rows"]}
    for symbol, truth in case.expected["functions"].items():
        if truth["cycles"] > SMALLEST_FUNCTION and TRUTHS["memory"] in truth and symbol in ours:
            yield f"{name} {ours[symbol]['name']}", {
                cause: (ours[symbol]["causes"][cause], max(truth["cycles"] - truth[key], 0))
                for cause, key in TRUTHS.items()
            }


def cause_error(rows, cause):
    pairs = [figures[cause] for _, figures in rows]
    return sum(abs(ours - truth) for ours, truth in pairs) / sum(truth for _, truth in pairs)


def fill_agreement(name):
    """How many accesses the cache model and the simulator agree on, and how many there are."""
    case = find_case(name)
    text = run("zstd", "-dc", case.folder / "accesses.csv.zst").stdout
    theirs = list(csv.DictReader(io.StringIO(text)))
    ours = case.ask("prof-var -limit 0 -by page -range 0,+0x1000000000000")["history"]
    assert [it["address"] for it in ours] == [it["address"] for it in theirs]
    agreed = sum((a["fill"] is not None) == (b["l1d"] == "miss") for a, b in zip(ours, theirs))
    return agreed, len(ours)


def print_causes(names, in_full):
    by_case = {name: list(cause_rows(name)) for name in names}
    by_case["all"] = [row for rows in by_case.values() for row in rows]
    print(f"\n{'Errors of the causes, by function':<44}{'memory':>9}{'branch':>9}")
    for name, rows in by_case.items():
        if all(any(figures[cause][1] for _, figures in rows) for cause in TRUTHS):
            print(f"{name:<44}" + "".join(f"{cause_error(rows, it):>9.1%}" for it in TRUTHS))
        for label, figures in rows if in_full and name != "all" else ():
            pairs = (f"{ours:>9,.0f} for {truth:<9,.0f}" for ours, truth in figures.values())
            print(f"  {label:<42}{''.join(pairs)}")


def print_whatif(names):
    """prof-whatif, with all of one function's loads made to hit, for those that call no other."""
    print(f"\n{'function':<40}{'what-if':>9}{'truth':>9}")
    rows = []
    for name in filter(find_case, names):
        for label, figures in cause_rows(name):
            *_, function, reply = find_case(name).gdb(
                "prof-name -range 0,+0x1000000000000 everything",
                f"prof-focus {label.split()[1]}",
                f"prof-func -json {label.split()[1]}",
                "prof-whatif -json -hit everything",
            )
            if function.json["self"] != function.json["inclusive"]:
                continue
            saved, truth = reply.json["saved_cycles"], figures["memory"][1]
            rows.append((label, {"memory": (saved, truth)}))
            print(f"{label:<40}{saved:>9,.0f}{truth:>9,.0f}")
    print(f"Error of prof-whatif: {cause_error(rows, 'memory'):.1%}")


def print_fills():
    counts = {name: fill_agreement(name) for name in names_with("accesses.csv.zst")}
    default = [pair for name, pair in counts.items() if name != "foo-other-core"]
    counts["all on the default machine"] = tuple(map(sum, zip(*default)))
    print("\nAccesses on which the cache model agrees with the simulator")
    for name, (agreed, total) in counts.items():
        print(f"  {name:<30}{agreed / total:>8.2%} of {total:,}")


def main(names):
    """With the names of cases, it prints those alone, and in full."""
    with tempfile.TemporaryDirectory() as os.environ["CYCLEPROF_INDEX_DIR"]:
        with_second_runs = [it for it in names_with_second_runs() if it in names or not names]
        print_verdicts({it: judge(find_case(it)) for it in with_second_runs}, bool(names))
        print_causes(
            [it for it in names_with("expected.json") if it in names or not names], bool(names)
        )
        if not names:
            print_whatif(CAUSE_CASES)
            print_fills()


if __name__ == "__main__":
    main(sys.argv[1:])
