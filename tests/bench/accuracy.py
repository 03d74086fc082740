"""Prints how far the models are from the simulator's own truth."""

import csv
import io
import os
import sys
import tempfile

from support.cases import find_case, names_with
from support.product import run

CAUSE_CASES = ("foo", "foo-padded", "matmul-ijk", "matmul-ikj", "stencil", "matvec")
TRUTHS = {"memory": "cycles_with_perfect_l1d", "branch": "cycles_with_perfect_branch_prediction"}
SMALLEST_FUNCTION = 2000


def cause_rows(name):
    """For each large function: its name, and for each cause our cycles and those truly saved."""
    case = find_case(name)
    ours = {row["symbol"]: row for row in case.ask("prof-top -limit 0 functions")["rows"]}
    for symbol, truth in case.expected["functions"].items():
        if truth["cycles"] > SMALLEST_FUNCTION and TRUTHS["memory"] in truth:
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


def print_causes(names):
    rows = [row for name in names if find_case(name) for row in cause_rows(name)]
    print(f"{'function':<40}{'memory':>9}{'truth':>9}{'branch':>9}{'truth':>9}")
    for label, figures in rows:
        print(f"{label:<40}" + "".join(f"{n:>9,.0f}" for pair in figures.values() for n in pair))
    for cause in TRUTHS:
        print(f"Error of {cause}: {cause_error(rows, cause):.1%}")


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
    with tempfile.TemporaryDirectory() as os.environ["CYCLEPROF_INDEX_DIR"]:
        print_causes(names or CAUSE_CASES)
        print_whatif(names or CAUSE_CASES)
        if not names:
            print_fills()


if __name__ == "__main__":
    main(sys.argv[1:])
