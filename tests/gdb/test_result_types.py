"""Every answer has the keys and the types that its TypedDict declares, and no others."""

import json
import sys
import warnings
from typing import TypedDict

import pytest

from support.cases import DATA, find_case
from support.product import EXTENSION, plain_gdb
from support.sampling import build, line_of, record
from support.typed import mismatches

sys.path.insert(0, str(EXTENSION.parent))
from cycleprof import Part, Samples, Trace, _native, figures, results  # noqa: E402
from cycleprof import study_results as studies  # noqa: E402
from cycleprof.samples import results as sampled  # noqa: E402

ON_ANY_TRACE = {
    "prof-summary": results.Summary,
    "prof-top -limit 0 lines": results.CodeRanking,
    "prof-top -limit 0 functions": results.CodeRanking,
    "prof-top -limit 200 insns": results.CodeRanking,
    "prof-top branches": results.CodeRanking,
    "prof-top -limit 0 loops": results.LoopRanking,
    "prof-stat": studies.Stat,
    "prof-stat -clock 2GHz": studies.Stat,
    "prof-why": studies.Why,
    "prof-disas": studies.Disassembly,
    "prof-focus": results.Focus,
}
ON_ANY_SAMPLES = {
    "prof-summary": sampled.Summary,
    "prof-top -limit 0 lines": sampled.Ranking,
    "prof-top -limit 0 functions": sampled.Ranking,
    "prof-top -limit 0 insns": sampled.Ranking,
    "prof-top -limit 0 vars": sampled.Ranking,
}


def as_json(query):
    return "{} -json {}".format(*(query + " ").split(" ", 1))


def check(talk, declared, before=()):
    """Asks each query of `declared` after the commands `before`. Returns the answers."""
    replies = talk(*before, *map(as_json, declared))[len(before) :]
    answers = {query: reply.json for query, reply in zip(declared, replies)}
    found = [it for query in declared for it in mismatches(answers[query], declared[query], query)]
    assert not found, "\n".join(found)
    return answers


def about_the_costliest(run):
    """The queries that name something, as far as this trace can answer them."""
    summary, lines, functions = run.ask(
        "prof-summary", "prof-top -limit 0 lines", "prof-top -limit 0 functions"
    )
    line = next(f'"{it["file"]}":{it["line"]}' for it in lines["rows"] if it["line"])
    function = next(it["symbol"] for it in functions["rows"] if it["line"])
    first = summary["coverage"]["first_cycle"]
    queries = {
        f"prof-summary -cycles {first + 100}..{first + 400}": results.Summary,
        f"prof-line {line}": results.LineReport,
        f"prof-list {line}": studies.Listing,
        f"prof-func {function}": studies.FunctionReport,
        f"prof-stat -func {function}": studies.Stat,
        f"prof-diff -limit 0 {run.trace}": studies.Diff,
    }
    if summary["tells"]["addresses"]:
        queries["prof-top -limit 0 vars"] = results.ObjectRanking
    return queries


@pytest.mark.parametrize(
    "name",
    [
        "foo-warmed",
        "foo-skipped",
        "heap-alpha",
        "smt",
        "objects-O2",
        "gem5/control-timing",
        "gem5/sort-rv64",
        "gem5/calls-armv7-end",
        "gem5/heap-pipeview-only",
        "gem5/heap-minor",
        "gem5/sharing-aarch64",
    ],
)
@pytest.mark.multiarch
def test_a_trace_with_its_elf(case, name):
    run = case(name)
    check(run.gdb, ON_ANY_TRACE | about_the_costliest(run))


@pytest.mark.parametrize("name", ["foo", "smt", "gem5/control-timing", "gem5/calls-armv7-end"])
def test_a_trace_with_no_elf(case, name):
    trace = case(name).trace
    load = [f"prof-load {trace}"]

    def talk(*commands):
        return plain_gdb(None, *commands)

    answers = check(talk, ON_ANY_TRACE | {f"prof-diff {trace}": studies.Diff}, load)
    pc = answers["prof-top -limit 200 insns"]["rows"][0]["pc"]
    check(talk, {f"prof-line *{pc}": results.LineReport}, load)


@pytest.mark.parametrize("name", ["foo", "heap", "objects-O2", "gem5/sharing-aarch64"])
def test_each_object_in_plain_python(case, name):
    run = case(name)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        trace = Trace(run.trace, run.elf)
    rows = trace.top("vars", limit=0)["rows"]
    names = [it["name"] for it in rows if it["kind"] in ("global", "heap")]
    names = [it for it in names if names.count(it) == 1]
    assert names
    for it in names:
        assert not mismatches(trace.var(it), results.VarReport, it)
        assert not mismatches(json.loads(trace._core.find_objects(it)), list[results.Candidate])
    assert not mismatches(trace.accesses(part=Part(last_cycle=5000)), results.Accesses)
    assert not mismatches(trace.diff(trace), studies.Diff)


@pytest.mark.multiarch
def test_variables_names_and_hypotheses(foo):
    padded = find_case("foo-padded")
    queries = {
        "prof-var data": results.VarReport,
        "prof-var -by field particles": results.VarReport,
        "prof-var -by set -misses data": results.VarReport,
        "prof-var -range 0x100,+8": results.VarReport,
        "prof-var early": results.VarReport,
        "prof-name": results.NamedRanges,
        "prof-focus": results.Focus,
        "prof-whatif -hit data": studies.WhatIf,
        "prof-whatif -pad data:64": studies.WhatIf,
        "prof-whatif -sweep l1d.ways=1,4": studies.WhatIf,
        "prof-whatif -predict foo.c:41": studies.WhatIf,
        f"prof-diff -limit 0 -elf {padded.elf} {padded.trace}": studies.Diff,
    }
    before = ["prof-name early particles[0]@8", "prof-focus -func main"]
    assert check(foo.gdb, queries, before)["prof-name"]["ranges"]


@pytest.mark.parametrize("name", ["foo", "foo-warmed", "gem5/sort-rv64"])
@pytest.mark.multiarch
def test_a_replay(case, name):
    run = case(name)
    queries = {"prof-pipe": results.Pipeline, "prof-line": results.LineReport}
    answers = check(run.gdb, queries, ["break main", "run", "prof-goto 1000"])
    core = _native.Session(bytes(run.trace), bytes(run.elf))
    for row in answers["prof-pipe"]["rows"]:
        stop = json.loads(core.stop(row["position"], row["position"]))
        assert not mismatches(stop, results.StopReport)


def test_samples_of_a_program(tmp_path):
    run = record(
        build(tmp_path), "--event", "cpu-clock", "--event", "page-faults", "--call-graph", "fp"
    )
    queries = {
        f"prof-line work.c:{line_of('heavy loop')}": sampled.LineReport,
        f"prof-line -event page-faults work.c:{line_of('touch')}": sampled.LineReport,
        "prof-func heavy": sampled.FunctionReport,
        "prof-func -event page-faults main": sampled.FunctionReport,
        "prof-var large": sampled.VarReport,
        "prof-var -by field records": sampled.VarReport,
        "prof-list heavy": sampled.Listing,
        "prof-disas heavy": sampled.Table,
        f"prof-diff {run.trace}": sampled.Diff,
        f"prof-diff -event page-faults {run.trace}": sampled.Diff,
    }
    check(run.gdb, ON_ANY_SAMPLES | queries)
    samples = Samples(run.trace, run.elf)
    assert not mismatches(samples.accesses(), sampled.Accesses)
    assert not mismatches(samples.diff(samples), sampled.Diff)


def test_samples_with_no_elf(tmp_path):
    index = tmp_path / "old.cpx"
    index.write_bytes((DATA / "indexes" / "v1-perf.cpx").read_bytes())
    queries = {query: it for query, it in ON_ANY_SAMPLES.items() if "vars" not in query}
    queries["prof-func f0"] = sampled.FunctionReport
    check(lambda *commands: plain_gdb(None, *commands), queries, [f"prof-load {index}"])


def test_the_table_of_figures():
    assert not mismatches(figures.ALL, list[results.Figure])


class Inner(TypedDict, total=False):
    note: str | None


class Outer(Inner):
    count: int
    share: float
    rows: list[Inner] | None
    sums: dict[str, int]


GOOD = {"count": 1, "share": 1, "rows": [{}, {"note": None}], "sums": {"a": 1}}


@pytest.mark.parametrize(
    "answer, complaint",
    [
        (GOOD | {"more": 1}, "answer.more is not declared in Outer"),
        ({key: it for key, it in GOOD.items() if key != "rows"}, "answer.rows is missing"),
        (GOOD | {"count": None}, "answer.count is NoneType, not int"),
        (GOOD | {"count": 1.5}, "answer.count is float, not int"),
        (GOOD | {"count": True}, "answer.count is bool, not int"),
        (GOOD | {"rows": [{"note": 1}, {"note": 2}]}, "answer.rows[].note is int"),
        (GOOD | {"rows": [{"more": 1}]}, "answer.rows[].more is not declared in Inner"),
        (GOOD | {"sums": {"a": "1"}}, "answer.sums.a is str, not int"),
    ],
)
def test_the_checker_finds_each_kind_of_fault(answer, complaint):
    assert not mismatches(GOOD, Outer)
    (found,) = mismatches(answer, Outer)
    assert found.startswith(complaint)
