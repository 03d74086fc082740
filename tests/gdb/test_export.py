"""cycleprof export: each format is read back, and compared with the commands' answers."""

import json
import re
import shutil
from collections import Counter

import pytest

from support.awkward import LINE_42, NAMES, awkward_case
from support.cases import DATA
from support.exports import annotated, export, stacks, table
from support.gem5 import rewritten
from support.product import cycleprof, plain_gdb, run

approx = pytest.approx
COUNTS = ("instructions", "loads", "stores", "load_misses", "mispredicts")
RUNS = ("foo", "foo-warmed", "control-O2", "smt", "gem5/sort-rv64", "gem5/foo-x86")
SOURCES = ("-d", DATA / "programs")


def events(case, phase, *words):
    text = export(case, "perfetto", *words)
    return [it for it in json.loads(text)["traceEvents"] if it["ph"] == phase]


def labels(text):
    return re.findall(r"(?m)^L\t\d+\t0\t(.*)$", text)


@pytest.fixture(scope="module")
def awkward(tmp_path_factory):
    return awkward_case(tmp_path_factory.mktemp("awkward") / "run")


@pytest.mark.parametrize("name", RUNS)
def test_callgrind_annotate_finds_our_totals(case, tmp_path, name):
    summary = case(name).ask("prof-summary")
    export(case(name), "callgrind", "-o", tmp_path / "out")
    wanted = {key: summary[key] for key in COUNTS}
    wanted.update(cycles=summary["coverage"]["cycles"], memory=summary["causes"]["memory"])
    for event, total in wanted.items():
        stated, rows = annotated(tmp_path / "out", event)
        assert stated == sum(rows.values()) == total, event


def test_callgrind_has_each_functions_and_lines_cost(foo, tmp_path):
    export(foo, "callgrind", "-o", tmp_path / "out")
    own, inclusive = (
        {name.rpartition(":")[2]: count for name, count in rows.items()}
        for _, rows in (
            annotated(tmp_path / "out", "cycles", f"--inclusive={it}") for it in ("no", "yes")
        )
    )
    names = ("main", "sum_by_column", "build_list", "malloc")
    *functions, line = foo.ask(*(f"prof-func {it}" for it in names), "prof-line foo.c:42")
    for name, function in zip(names, functions):
        assert own[name] == approx(function["self"]["cycles"], abs=1)
        assert inclusive[name] == approx(function["inclusive"]["cycles"], abs=1)
    options = ("--show=cycles,load_misses", "--show-percs=no", f"--include={DATA / 'programs'}")
    text = run("callgrind_annotate", *options, tmp_path / "out").stdout
    cycles = re.search(rf"([\d,]+) +{line['load_misses']} +sum \+= data", text)[1]
    assert abs(int(cycles.replace(",", "")) - line["cycles"]) < 1
    assert re.search(r"=> .*:malloc \(288x\)", text)


def test_callgrind_counts_a_recursion_once(case, tmp_path):
    control = case("control-O0")
    export(control, "callgrind", "-o", tmp_path / "out")
    total, rows = annotated(tmp_path / "out", "cycles", "--inclusive=yes")
    assert max(rows.values()) <= total
    (ping,) = (count for name, count in rows.items() if name.endswith(":ping"))
    assert ping == approx(control.ask("prof-func ping")["inclusive"]["cycles"], abs=1)


@pytest.mark.parametrize("name", RUNS)
def test_folded_stacks_add_up_to_the_run(case, name):
    summary = case(name).ask("prof-summary")
    for event, total in (("cycles", summary["coverage"]), ("load_misses", summary)):
        found = stacks(export(case(name), "folded", "--event", event))
        assert sum(count for _, count in found) == total[event]


def test_folded_stacks_have_callers_and_inlined_calls(foo):
    found = {";".join(chain[1:]): count for chain, count in stacks(export(foo, "folded"))}
    for chain in ("main;build_list;malloc", "main;count_heads;next_random"):
        function = foo.ask(f"prof-func {chain.rpartition(';')[2]}")
        # A function's own cost includes the code that was inlined into it.
        counts = [count for it, count in found.items() if chain in it]
        assert sum(counts) == approx(function["self"]["cycles"], abs=1)
    assert any(it.endswith(";malloc;system_call") for it in found)


@pytest.mark.parametrize(
    "option, value", [("cycles", "9000..15000"), ("func", "build_list"), ("thread", "0")]
)
def test_a_part_of_a_run_has_the_figures_of_prof_stat(foo, tmp_path, option, value):
    stat, part = foo.ask(f"prof-stat -{option} {value}"), (f"--{option}", value)
    export(foo, "callgrind", "-o", tmp_path / "out", *part)
    assert annotated(tmp_path / "out", "instructions")[0] == stat["instructions"]
    folded = stacks(export(foo, "folded", *part))
    assert sum(count for _, count in folded) == approx(stat["coverage"]["cycles"], abs=0.5)
    assert len(table(foo, "--table", "accesses", *part)) == stat["loads"] + stat["stores"]
    log = export(foo, "kanata", *part)
    assert len(labels(log)) - log.count(", micro-op ") == stat["instructions"]


@pytest.mark.parametrize("name", RUNS)
def test_perfetto_calls_nest(case, name):
    calls, open_ends = events(case(name), "X"), {}
    assert len(calls) > 2
    # As a viewer does: by their starts, and else in the order of the file.
    for call in sorted(calls, key=lambda it: it["ts"]):
        start, ends = round(call["ts"] * 1000), open_ends.setdefault(call["tid"], [])
        end = start + round(call["dur"] * 1000)
        while ends and ends[-1] <= start:
            ends.pop()
        assert end >= start and (not ends or end <= ends[-1]), call
        ends.append(end)


def test_perfetto_calls_and_counters_have_our_figures(foo):
    summary, malloc, column = foo.ask("prof-summary", "prof-func malloc", "prof-func sum_by_column")
    calls = events(foo, "X")
    lengths = [it["dur"] for it in calls if it["name"] == "malloc"]
    assert len(lengths) == 288 and sum(lengths) == approx(malloc["inclusive"]["cycles"], abs=0.3)
    (call,) = (it for it in calls if it["name"] == "sum_by_column")
    assert call["args"] == {"instructions": column["inclusive"]["instructions"]}
    assert call["ts"] == approx(column["slowest"]["start_cycle"], abs=10)
    assert call["dur"] == approx(column["inclusive"]["cycles"], abs=0.01)
    samples = events(foo, "C")
    for name, total in (
        ("Load misses per cycle", summary["load_misses"]),
        ("Memory stalls (modelled) per cycle", summary["causes"]["memory"]),
    ):
        steps = [(it["ts"], it["args"]["value"]) for it in samples if it["name"] == name]
        area = sum(value * (end - start) for (start, value), (end, _) in zip(steps, steps[1:]))
        assert area == approx(total, rel=1e-5)
    assert max(it["args"]["value"] for it in samples if "stalls" in it["name"]) <= 1
    long = events(foo, "X", "--min-cycles", "1,000")
    assert long == [it for it in calls if it["dur"] >= 1000] and len(long) > 5


@pytest.mark.parametrize("name", ["lines", "functions", "objects", "loops", "branches", "insns"])
def test_a_csv_ranking_is_that_of_prof_top(foo, name):
    top = foo.ask(f"prof-top -limit 0 {'vars' if name == 'objects' else name}")["rows"]
    rows = table(foo, "--table", name)
    assert len(rows) == len(top) > 3 and {"file", "line", "load_misses"} <= set(rows[0])
    for row, wanted in zip(rows, top):
        wanted |= wanted.get("causes", {})
        wanted |= {f"core_{key}": it for key, it in wanted.get("core_causes", {}).items()}
        assert row == {key: "" if wanted[key] is None else str(wanted[key]) for key in row}


def test_csv_accesses_are_the_history_of_prof_var(foo):
    history = foo.ask("prof-var -limit 0 data")["history"]
    rows = table(foo, "--object", "data")
    keys = ("position", "cycle", "pc", "line", "access", "address", "element", "stall_cycles")
    assert [[row[key] for key in keys] for row in rows] == [
        [str(entry[key]) for key in keys] for entry in history
    ]
    assert {int(it["address"], 16) - int(it["offset"]) for it in rows} == {
        int(rows[0]["address"], 16)
    }
    missed = table(foo, "--object", "data", "--misses")
    assert missed == [it for it in rows if it["missed"] == "1"] and len(missed) == 962


def test_an_empty_table_has_its_headings(foo):
    for name in ("loops", "objects", "accesses"):
        full, empty = (
            export(foo, "csv", "--table", name, "--cycles", it) for it in ("0..", "1..2")
        )
        assert empty == full[: full.index("\n") + 1]


def test_what_a_trace_cannot_tell_is_not_exported_as_0(case, tmp_path):
    bare = rewritten(case("gem5/sort-rv64"), tmp_path, flags="O3PipeView")
    assert {it["line_fills"] for it in table(bare)} == {""}
    assert {it["address"] for it in table(bare, "--table", "accesses")} == {""}
    assert "line_fills" not in export(bare, "callgrind")
    assert "fills" not in export(bare, "perfetto")
    words = ("export", bare.elf, bare.trace, "--format")
    assert "no event" in cycleprof(*words, "folded", "--event", "line_fills").stderr
    assert "no addresses" in cycleprof(*words, "csv", "--table", "objects").stderr


@pytest.mark.parametrize(
    "name, cycles",
    [
        ("foo", "9000..12000"),
        ("control-O2", "0.."),
        ("smt", "2000..4000"),
        ("heap-alpha", "0.."),
        ("objects-O2", "0.."),
        ("gem5/sort-rv64", "0.."),
        ("gem5/control-timing", "0.."),
        ("gem5/foo-x86", "30000..40000"),
    ],
)
def test_our_reader_gets_the_same_commits_from_kanata(case, tmp_path, name, cycles):
    export(case(name), "kanata", "--cycles", cycles, "-o", tmp_path / "log", *SOURCES)
    whole = case(name).gdb(f"prof-stat -json -cycles {cycles}")[0].json
    _, read = plain_gdb(None, f"prof-load {tmp_path / 'log'}", "prof-summary -json")
    counts = (*COUNTS, "atomics")
    assert {it: read.json[it] for it in counts} == {it: whole[it] for it in counts}
    assert read.json["warnings"] == [] and whole["instructions"] > 500
    # An export of the export has each op as the reader understood it.
    again = cycleprof("export", tmp_path / "log", "--format", "kanata").stdout
    assert commits(again) == commits((tmp_path / "log").read_text())


def commits(log):
    """Each op's thread, PC and stages with their cycles, in the order of retirement. To a reader,
    an op's start is its fetch."""
    now, ops, retired = 0, {}, []
    for command, *fields in (line.split("\t") for line in log.splitlines()[1:]):
        if command in ("C", "C="):
            now += int(fields[0])
        elif command == "I":
            ops[fields[0]], started = [fields[2]], now
        elif command == "L" and fields[1] == "0":
            ops[fields[0]] += [fields[2].partition(":")[0], ("F", started)]
        elif command == "S" and (fields[2], now) != ops[fields[0]][2]:
            ops[fields[0]].append((fields[2], now))
        elif command == "R":
            retired.append(ops.pop(fields[0]))
    assert retired and not ops
    return retired


def test_kanata_has_the_cycles_of_the_simulators_log(foo):
    history = foo.ask("prof-line -limit 0 foo.c:42")["history"]
    ours = [
        it for it in commits(export(foo, "kanata")) if int(it[1], 16) == int(history[0]["pc"], 16)
    ]
    assert [it[-1] for it in ours] == [("Cm", it["cycle"]) for it in history]
    assert sum("Xmiss" in dict(it[2:]) for it in ours) == 769


def test_kanata_labels_have_lines_and_variables(foo):
    worst = foo.ask("prof-line foo.c:42")["worst"]
    log = export(foo, "kanata", "--cycles", f"{worst['cycle']}..{worst['cycle'] + 50}", *SOURCES)
    label = f" {worst['element']} [miss]  foo.c:42  sum += data[row][column];"
    assert any(it.endswith(label) for it in labels(log))
    assert f"at {worst['address']}, missed, served by {worst['served_by']}" in log
    assert re.search(r"(?m)^W\t\d+\t\d+\t0$", log)


def test_no_name_becomes_a_formula(awkward):
    names = {it["name"] for it in table(awkward, "--table", "functions")}
    wanted = {f"'{it}" if it[0] in "=@" else it for it in NAMES.values()} - {"</script>"}
    assert wanted <= names
    for name in ("lines", "objects", "accesses"):
        cells = [cell for row in table(awkward, "--table", name) for cell in row.values()]
        assert not any(it.startswith(tuple("=+-@\t")) for it in cells)


def test_names_stay_in_their_fields(awkward, foo, tmp_path):
    functions = set(NAMES.values()) - {"</script>"}
    assert functions <= {it["name"] for it in events(awkward, "X")}
    flat = {re.sub("[\n\t]", " ", it) for it in functions}
    folded = stacks(export(awkward, "folded"))
    assert {it.replace(";", ":") for it in flat} <= {chain[-1] for chain, _ in folded} | {
        name for chain, _ in folded for name in chain
    }
    plain = stacks(export(foo, "folded"))
    assert Counter(len(it) for it, _ in folded) == Counter(len(it) for it, _ in plain)
    export(awkward, "callgrind", "-o", tmp_path / "out")
    total, rows = annotated(tmp_path / "out", "cycles")
    assert flat <= {it.partition(":")[2] for it in rows} and sum(rows.values()) == total


def test_source_text_is_no_mark_in_kanata(awkward, tmp_path):
    export(awkward, "kanata", "-o", tmp_path / "log")
    text = (tmp_path / "log").read_text(errors="replace")
    assert LINE_42.replace("\t", " ").replace("\\n", "\\ n") in text and "\\n" not in text
    _, read = plain_gdb(None, f"prof-load {tmp_path / 'log'}", "prof-summary -json")
    assert (
        read.json["load_misses"]
        == json.loads((awkward.folder / "expected.json").read_text())["totals"]["load_misses"]
    )


def test_an_index_needs_no_elf(foo, tmp_path):
    cycleprof("index", foo.trace, "--elf", foo.elf, "-o", tmp_path / "foo.cpx", check=True)
    alone = cycleprof("export", tmp_path / "foo.cpx", "--format", "folded")
    assert (alone.stdout, alone.stderr) == (export(foo, "folded"), "")


@pytest.mark.parametrize(
    "words, complaint",
    [
        ("--format xml", "Choose from callgrind|folded"),
        ("--format csv --table rows", "There are lines, functions"),
        ("--format csv --table lines --misses", "for --table accesses"),
        ("--format csv --object nothing", 'No object named "nothing"'),
        ("--format folded --event time", "It has cycles, instructions"),
        ("--format folded --table lines", "--table does not apply"),
        ("--format folded --func nothing", 'No function named "nothing"'),
        ("--format folded --thread 7", "thread"),
        ("--format kanata --cycles 5", "FROM..TO"),
        ("--format kanata --cycles 9..5", "backwards"),
        ("--format kanata --cycles 1..2", "No instruction commits"),
        ("--format kanata --cycles 99999999..", "cycle"),
    ],
)
def test_a_refusal_leaves_the_old_file(foo, tmp_path, words, complaint):
    (tmp_path / "out").write_text("old")
    done = cycleprof("export", foo.elf, foo.trace, "-o", tmp_path / "out", *words.split())
    assert done.returncode == 1 and complaint in done.stderr and done.stderr.count("\n") == 1
    assert [it.read_text() for it in tmp_path.iterdir()] == ["old"]


def test_no_input_is_written_over(own_copy):
    other = shutil.copy(own_copy.trace, own_copy.folder / "other.xz")
    export(own_copy, "folded")
    (index,) = own_copy.folder.glob("*.cpx")
    for path in (own_copy.elf, own_copy.trace, index, other):
        before = path.read_bytes()
        done = cycleprof("export", own_copy.elf, own_copy.trace, "--format", "csv", "-o", path)
        assert done.returncode == 1 and "would be lost" in done.stderr
        assert path.read_bytes() == before


def test_a_full_disk_is_an_error(foo):
    done = cycleprof("export", foo.elf, foo.trace, "--format", "csv", "-o", "/dev/full")
    assert done.returncode == 1 and "/dev/full" in done.stderr
