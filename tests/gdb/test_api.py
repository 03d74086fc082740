"""The module in a plain Python, with no GDB."""

import collections
import re
import shutil
import sys

import pytest

from support.product import EXTENSION, ROOT, run

sys.path.insert(0, str(EXTENSION.parent))
import cycleprof  # noqa: E402
from cycleprof import Part, Trace  # noqa: E402
from cycleprof.results import Accesses  # noqa: E402

IN_PYTHON = {"PYTHONPATH": EXTENSION.parent}


@pytest.fixture
def trace(foo):
    return Trace(foo.trace, foo.elf)


def documented(language):
    page = (ROOT / "docs" / "scripting.md").read_text()
    return re.search(rf"```{language}\n(.*?)```", page, re.DOTALL)[1]


def test_the_documented_example_prints_what_it_says(foo, tmp_path):
    shutil.copy(foo.elf, tmp_path / "foo")
    for file in (foo.trace, foo.folder / "result.xml"):
        shutil.copy(file, tmp_path)
    done = run(sys.executable, "-B", "-c", documented("python"), env=IN_PYTHON, cwd=tmp_path)
    assert (done.stdout, done.stderr) == (documented("text"), "")


def test_a_type_checker_knows_the_results(tmp_path):
    if not shutil.which("mypy"):
        pytest.skip("mypy is not installed")
    script = tmp_path / "script.py"
    script.write_text(documented("python") + 'trace.top("vars")["rows"][0]["cycle"]\n')
    done = run("mypy", "--strict", "--cache-dir", "/dev/null", script, env=IN_PYTHON, cwd=tmp_path)
    errors = [it for it in done.stdout.splitlines() if ": error: " in it]
    assert len(errors) == 1 and '"ObjectRow" has no key "cycle"' in errors[0]


def test_each_answer_is_its_commands_json(foo, trace):
    window = Part(first_cycle=4000, last_cycle=9000)
    answers = {
        "prof-summary": trace.summary(),
        "prof-top": trace.top(),
        "prof-top -limit 0 -sort line_fills vars": trace.top("vars", sort="line_fills", limit=0),
        "prof-top -cycles 4000..9000 loops": trace.top("loops", part=window),
        "prof-line -misses -limit 3 foo.c:42": trace.line("foo.c", 42, misses=True, limit=3),
        "prof-var data": trace.var("data"),
        "prof-var -by page particles": trace.var("particles", by="page"),
        "prof-var node": trace.var("node"),
        "prof-func sum_by_row": trace.func("sum_by_row"),
        "prof-stat -func sum_by_row": trace.stat(part=Part(function="sum_by_row")),
        "prof-why": trace.why(),
        "prof-whatif -pad data:64 -split particles:x -set l2.latency=9 -perfect l1i": trace.whatif(
            pad="data:64", split=["particles:x"], set="l2.latency=9", perfect="l1i"
        ),
        "prof-whatif -machine gem5 -sweep l2.ways=1,4": trace.whatif(
            machine="gem5", sweep="l2.ways=1,4"
        ),
        "prof-whatif -hit data -predict foo.c:83": trace.whatif(
            hit=["data"], predict=[("foo.c", 83)]
        ),
    }
    for (command, answer), printed in zip(answers.items(), foo.ask(*answers)):
        assert answer == printed, command


def test_fields_are_those_of_gdb_but_for_its_spelling_of_types(foo, trace):
    def respelt(report):
        return [{**it, "type": it["type"].replace("long int", "long")} for it in report["groups"]]

    printed = foo.ask("prof-var -by field particles")
    assert respelt(trace.var("particles", by="field")) == respelt(printed)


def test_rates_and_comparisons(foo, case, trace):
    assert trace.stat()["mips"] is None
    assert trace.stat(clock_hz=2e9)["mips"] == foo.ask("prof-stat -clock 2GHz")["mips"]
    padded = case("foo-padded")
    found = trace.diff(Trace(padded.trace, padded.elf))
    printed = foo.ask(f"prof-diff -elf {padded.elf} {padded.trace}")
    assert found["total"]["change"] == printed["total"]["change"] < 0
    assert all(found[it] == printed[it] for it in ("functions", "lines", "objects", "same_program"))


def test_the_table_has_every_access_of_the_run(trace):
    table, summary = trace.accesses(), trace.summary()
    assert list(table) == list(Accesses.__annotations__)
    assert {len(it) for it in table.values()} == {summary["loads"] + summary["stores"]}
    assert table["position"] == sorted(set(table["position"]))
    assert table["missed"].count(True) == summary["load_misses"]
    # Onikiri does not log a store's latency.
    assert {it for it, kind in zip(table["latency"], table["access"]) if kind == "store"} == {None}
    loads = collections.Counter(
        name for name, kind in zip(table["object"], table["access"]) if kind == "load"
    )
    ranked = trace.top("vars", limit=0)["rows"]
    assert loads == {it["name"]: it["loads"] for it in ranked if it["loads"]}


def test_the_table_of_one_object_shows_its_walk(trace):
    column_walk = Part(function="sum_by_column")
    table = trace.accesses("data", columns=["element", "offset", "address"], part=column_walk)
    order = [(row, column) for column in range(16) for row in range(64)]
    assert list(table) == ["element", "offset", "address"]
    assert table["element"] == [f"data[{row}][{column}]" for row, column in order]
    assert table["offset"] == [row * 1024 + column * 4 for row, column in order]
    missed = trace.accesses("data", misses=True, part=column_walk)
    assert missed["missed"] == [True] * 769 and set(missed["line"]) == {42}
    first_row = range(table["address"][0], table["address"][0] + 1024)
    assert len(trace.accesses(first_row, part=column_walk)["cycle"]) == 16


def test_with_no_program_names_are_unknown(own_copy):
    table = Trace(own_copy.trace).accesses(columns=["function", "line", "address"])
    assert set(table["function"]) == set(table["line"]) == {None} and all(table["address"])


@pytest.mark.parametrize(
    "words, request_",
    [
        ("No object is called", lambda it: it.var("particles[0].x")),
        ("No function called", lambda it: it.func("nowhere")),
        ("no column", lambda it: it.accesses(columns=["colour"])),
        ("not a range", lambda it: it.accesses(range(8, 0))),
        ("no line", lambda it: it.line("foo.c", 0)),
        ("negative", lambda it: it.top(limit=-1)),
        ("negative", lambda it: it.top(part=Part(first_cycle=-5))),
        ("cannot run", lambda it: it.stat(clock_hz=0)),
        ("Name", lambda it: it.diff()),
        ("Name", lambda it: it.whatif()),
        ("OBJECT:BYTES", lambda it: it.whatif(pad="data")),
        ("colours", lambda it: it.top("colours")),
        ("colour", lambda it: it.top(sort="colour")),
        ("colour", lambda it: it.var("data", by="colour")),
        ("missing.log", lambda it: Trace("missing.log")),
    ],
)
def test_bad_requests(trace, words, request_):
    with pytest.raises(cycleprof.Error, match=words):
        request_(trace)


def test_another_program_is_refused(foo, case):
    with pytest.raises(cycleprof.Error, match="heap"):
        Trace(foo.trace, case("heap").elf)


def test_the_source_tree_says_where_the_module_is():
    done = run(sys.executable, "-B", "-c", "import cycleprof", env={"PYTHONPATH": ROOT / "gdbext"})
    assert "Import it from build/lib/cycleprof" in done.stderr
