"""The table of figures and causes agrees with the manual, and each row shows where it says."""

import csv
import io
import json
import re
import sys

import pytest

from support.product import EXTENSION, ROOT, cycleprof, refusal

sys.path.insert(0, str(EXTENSION.parent))
from cycleprof import _native, figures  # noqa: E402

OF_CODE = [it for it in figures.ALL if it["of_code"]]
OF_OBJECTS = [it for it in figures.ALL if it["of_objects"]]


def shown_in(view, rows=OF_CODE):
    return [it for it in rows if view in it["views"]]


def documented(heading):
    """The rows of the manual's table whose first column has this heading."""
    page = (ROOT / "docs" / "accounting.md").read_text()
    table = re.search(rf"^\| {heading} \|.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    return [line.replace("`", "").strip("| ").split(" | ") for line in table.splitlines()]


def basis(figure):
    return "modelled" if figure["modelled"] else "measured"


def exported(run, *words):
    done = cycleprof("export", run.elf, run.trace, "--format", *words)
    assert done.returncode == 0, done.stderr
    return done.stdout


def test_the_manual_has_each_figure():
    def owners(it):
        names = " and ".join(name for name in ("code", "objects") if it[f"of_{name}"])
        return names if "json" in it["views"] else f"{names}, only to sort by"

    assert documented("Figure") == [
        [it["key"], owners(it), basis(it), it["meaning"]] for it in figures.ALL if not it["group"]
    ]


@pytest.mark.parametrize("heading, group", [("Cause", "causes"), ("Part of `core`", "core_causes")])
def test_the_manual_has_each_cause(heading, group):
    assert documented(heading) == [
        [it["key"], basis(it), it["meaning"]] for it in figures.ALL if it["group"] == group
    ]


@pytest.mark.parametrize("name", ["foo", "gem5/control-timing", "gem5/calls-armv7-end"])
def test_the_causes_add_up(case, name):
    for row in case(name).ask("prof-top -limit 0 functions")["rows"]:
        assert sum(filter(None, row["causes"].values())) == pytest.approx(row["cycles"])
        if None not in row["core_causes"].values():
            assert sum(row["core_causes"].values()) == row["causes"]["core"]


@pytest.mark.parametrize("name", ["foo", "gem5/control-timing", "gem5/calls-armv7-end"])
def test_a_figure_ranks_if_it_is_known_and_is_refused_if_not(case, name):
    run = case(name)
    summary = run.ask("prof-summary")
    keys = [it for it in shown_in("ranking") if "json" in it["views"]]
    replies = run.gdb(*(f"prof-top -json -limit 0 -sort {it['key']} functions" for it in keys))
    for figure, reply in zip(keys, replies):
        if figures.value(summary, figure) is not None:
            values = [figures.value(row, figure) for row in reply.json["rows"]]
            assert values == sorted(values, reverse=True), figure["key"]
        elif figure["key"] != "caused_cycles":
            assert re.search("has no|unknown", reply.error), figure["key"]


def test_objects_rank_by_each_of_their_figures(foo):
    keys = [it["key"] for it in shown_in("ranking", OF_OBJECTS)]
    assert sorted(keys) == sorted(_native.sort_keys("vars"))
    known = foo.ask("prof-top vars")["rows"][0]
    keys = [key for key in keys if known.get(key) is not None]
    assert {"stall_cycles", "line_fills", "l2_misses"} < set(keys)
    for key, top in zip(keys, foo.ask(*(f"prof-top -limit 0 -sort {it} vars" for it in keys))):
        values = [row[key] for row in top["rows"]]
        assert values == sorted(values, reverse=True), key


def test_a_ranking_by_a_modelled_count_says_so(foo):
    fills, misses = foo.gdb("prof-top -sort line_fills", "prof-top -sort load_misses")
    assert "Causes, fills, caused cycles and culprits are modelled" in fills.out
    assert "Causes, fills, waits, hidden, caused cycles and culprits are modelled" in misses.out


def test_the_exports_have_each_figure(foo):
    summary = foo.ask("prof-summary")
    known = [it for it in OF_CODE if "json" in it["views"] and figures.value(summary, it)]
    rows = list(csv.DictReader(io.StringIO(exported(foo, "csv", "--table", "functions"))))
    for it in known:
        column = ("core_" if it["group"] == "core_causes" else "") + it["key"]
        idle = summary["unattributed_cycles"] if column == "cycles" else 0
        total = sum(float(row[column]) for row in rows) + idle
        assert total == pytest.approx(figures.value(summary, it)), column

    events = shown_in("profiles", known)[::-1]
    text = exported(foo, "callgrind", "--event", ",".join(it["key"] for it in events))
    header = dict(re.findall(r"^(events|summary): (.*)$", text, re.MULTILINE))
    assert header["events"].split() == [it["key"] for it in events]
    assert header["summary"].split() == [str(figures.value(summary, it)) for it in events]

    counters = {it["name"].lower() for it in json.loads(exported(foo, "perfetto"))["traceEvents"]}
    for it in shown_in("timeline", known):
        mark = " (modelled)" if it["modelled"] else ""
        assert f"{it['label'].lower()}{mark} per cycle" in counters


def test_callgrind_has_no_more_events_than_kcachegrind_reads(foo):
    assert len(re.search(r"^events: (.*)", exported(foo, "callgrind"), re.M)[1].split()) == 13
    words = ("export", foo.elf, foo.trace, "--format", "callgrind", "--event", "cycles,time")
    assert 'no event "time". It has cycles' in refusal(*words)
