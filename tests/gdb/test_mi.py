"""The commands as an IDE gives them."""

import shutil

import pytest

from support.mi import assert_same, converse_in_mi, mi_on, quoted
from support.product import EXTENSION, GDB

QUERIES = (
    "prof-summary",
    *(f"prof-top {it}" for it in ("lines", "functions", "loops", "vars", "branches", "insns")),
    "prof-line -limit 3 foo.c:42",
    "prof-var -by field particles",
    "prof-func sum_by_column",
    "prof-stat -clock 2GHz",
    "prof-list sum_by_column",
    "prof-disas sum_by_column",
    "prof-why",
    "prof-whatif -hit data -predict foo.c:83",
    "prof-whatif -pad data:64 -sweep l1d.ways=1,4",
    "prof-focus",
    "prof-name",
)


def test_each_query_has_the_keys_and_figures_of_its_json(foo, case):
    padded = case("foo-padded")
    queries = (*QUERIES, f"prof-diff -elf {padded.elf} {padded.trace}")
    records = mi_on(foo, *(f"-{it}" for it in queries))
    for record, wanted in zip(records, foo.ask(*queries)):
        assert record.kind == "done"
        assert_same(record.fields, wanted)
    assert not any(line.startswith("~") for it in records[1:] for line in it.before)


def test_every_command_has_its_twin(foo):
    names = foo.gdb("complete prof-")[0].out.split()
    records = mi_on(foo, *(f"-info-gdb-mi-command {it}" for it in names))
    assert len(names) >= 18
    assert all(it.fields["command"]["exists"] == "true" for it in records)


def test_what_is_unknown_is_left_out(case):
    timed = case("gem5/control-timing")
    unknown = [key for key, it in timed.ask("prof-summary").items() if it is None]
    assert unknown and set(unknown).isdisjoint(mi_on(timed, "-prof-summary")[0].fields)


@pytest.mark.multiarch
def test_the_replay_stops_as_mi_expects(foo):
    added, _, line, outer, pipe, _, moved = mi_on(
        foo,
        *("-prof-break miss on data", "-exec-run", "-prof-line"),
        *("-prof-func --thread 1 --frame 1", "-prof-pipe -limit 3"),
        *("-prof-goto 20000", "-data-evaluate-expression $_prof_cycle"),
    )
    assert added.kind == "done" and added.fields["number"] == "1"
    assert any(it.startswith("*stopped,") and 'func="sum_by_row"' in it for it in line.before)
    assert line.fields["objects"][0]["name"] == "data" and "now" in line.fields
    assert outer.fields["name"] != line.fields["function"] and len(pipe.fields["rows"]) == 3
    assert any(it.startswith("*stopped") for it in moved.before)
    assert 20000 <= int(moved.fields["value"]) < 20200


def test_a_front_end_hears_of_each_stop_and_breakpoint_in_any_gdb(case):
    _, added, line = mi_on(
        case("gem5/foo-x86"), "-prof-goto 96670", "-prof-break miss on data", "-prof-line"
    )
    assert any(it.startswith("*stopped") and 'line="42"' in it for it in added.before)
    assert any(it.startswith("=breakpoint-created") for it in added.before)
    assert line.fields["line"] == "42" and "now" in line.fields


def test_errors_are_error_records(foo, case):
    padded = case("foo-padded")
    requests = {
        "No function is called": "-prof-func nowhere",
        "Unknown option": "-prof-top -fast",
        "needs a value": "-prof-top -limit",
        "whole number": "-prof-top -limit many",
        "not running": "-prof-pipe",
    }
    *failed, last = mi_on(padded, *requests.values(), "-prof-stat")
    for words, record in zip(requests, failed):
        assert record.kind == "error" and words in record.fields["msg"]
    assert last.kind == "done"
    (slower,) = mi_on(padded, f"-prof-diff -threshold 1% -elf {foo.elf} {foo.trace}")
    assert slower.kind == "error" and slower.fields["msg"].startswith("Regression: ")


def test_a_quoted_argument_is_one_path_or_expression(foo, tmp_path):
    trace = shutil.copytree(foo.folder, tmp_path / "a \"b\" 'ç'\\") / foo.trace.name
    before, loaded, compared, part, named, names = converse_in_mi(
        [GDB, "-q", "-ix", EXTENSION, foo.elf],
        [
            *("-prof-top", f"-prof-load {quoted(trace)}", f"-prof-diff {quoted(trace)}"),
            *('-prof-var -limit 1 "particles[1 + 2].x"', '-prof-name -type "long" few data[0]'),
            "-prof-name",
        ],
    )
    assert before.kind == "error" and "No trace is loaded" in before.fields["msg"]
    assert loaded.kind == named.kind == "done"
    assert compared.fields["total"]["after"]["trace"] == str(trace)
    assert part.fields["loads"] == str(foo.ask("prof-var particles[3].x")["loads"])
    assert [it["name"] for it in names.fields["ranges"]] == ["few"]
