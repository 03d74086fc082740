"""Traces as people really make them give the right figure, or say that it is unknown."""

import itertools
import random
import re
import shutil

import pytest

from support.cases import DATA, Case
from support.gem5 import rewritten, text_of
from support.product import CYCLEPROF, converse, cycleprof, refusal

ODD = DATA / "odd"


def ask(trace, *queries):
    replies = converse([CYCLEPROF, "gdb", trace], [f"{it} -json" for it in queries])
    return [it.json for it in replies]


def summary_of(trace):
    return ask(trace, "prof-summary")[0]


def warns(summary, words):
    return any(words in it for it in summary["warnings"])


@pytest.mark.parametrize(
    "name, figures",
    [
        ("label-word.log", {"loads": None, "stores": None}),
        ("label-encoding.log", {"loads": None, "stores": None}),
        ("early-slice.out", {"cycles": 26}),
        ("odd-tick.out", {"cycles": 27}),
        ("lost-retire-tick.out", {"instructions": 21}),
        ("two-stages.log", {"instructions": 2}),
    ],
)
def test_one_odd_record_changes_no_total(name, figures):
    summary = summary_of(ODD / name)
    assert {key: summary[key] for key in figures} == figures


def test_a_cut_before_an_exec_line_keeps_the_addresses():
    assert summary_of(ODD / "cut-before-exec.out")["tells"]["addresses"]


def test_unreadable_cache_lines_are_counted():
    summary = summary_of(ODD / "reworded-cache.out")
    assert warns(summary, "10 lines") and summary["load_misses"] is None


@pytest.mark.parametrize("name, cause", [("long-step.log", "cycles"), ("no-retire.log", " R ")])
def test_a_refusal_names_its_cause(name, cause):
    assert cause in refusal("index", ODD / name)


def test_runs_with_no_program_are_compared_by_address():
    command = f"prof-diff {ODD / 'diff-after.log'}"
    (reply,) = converse([CYCLEPROF, "gdb", ODD / "diff-before.log"], [command])
    assert re.search(r"\+20 .*0x80000100|0x80000100 .*\+20", reply.out), reply.out


@pytest.mark.parametrize(
    "change",
    [
        lambda it: it.replace("\t", " "),
        lambda it: re.sub(r"\t(\d+)(?=\t|\n)", lambda n: f"\t{n[1]:>11}", it),
        lambda it: re.sub(r"(?m)^(L\t\d+\t0\t)(?:0x)?", r"\1PC: 0x", it),
        lambda it: re.sub(r"(?m)^(L\t\d+\t0\t)(?:0x)?", r"\1pc=0x", it),
        lambda it: re.sub(r"(?m)^(L\t\d+\t0\t)(?:0x)?(\w+):?", r"\1[0x\2]", it),
    ],
    ids=["blanks", "padded", "PC:", "pc=", "brackets"],
)
def test_a_kanata_log_in_another_hand_is_the_same(tmp_path, change):
    clean = ODD / "diff-before.log"
    (tmp_path / "log").write_text(change(clean.read_text()))
    assert (tmp_path / "log").read_text() != clean.read_text()
    rows = [ask(it, "prof-top insns -limit 0")[0]["rows"] for it in (clean, tmp_path / "log")]
    assert len({str([(it["pc"], it["cycles"]) for it in each]) for each in rows}) == 1


def test_padded_numbers_in_o3pipeview_are_the_same(case, tmp_path):
    def pad(text):
        return re.sub(r"(?m)^(O3PipeView:\w+:)(\d+)", lambda it: f"{it[1]}{it[2]:>20}", text)

    sort = case("gem5/sort-rv64")
    padded, clean = rewritten(sort, tmp_path, pad).ask("prof-summary"), sort.ask("prof-summary")
    assert [padded[it] for it in ("cycles", "causes")] == [clean[it] for it in ("cycles", "causes")]


def test_a_label_with_no_disassembly_keeps_its_program(case, tmp_path):
    heap = case("heap")
    text = re.sub(r"(?m)^(L\t\d+\t0\t\w+) .*", r"\1 : ? disassembly disabled ?", text_of(heap))
    (tmp_path / "log").write_text(re.sub(r"(?m)^(L\t\d+\t[12]\t.*|= .*)\n", "", text))
    lines = [it.ask("prof-line heap.c:18") for it in (heap, Case(heap.elf, tmp_path / "log"))]
    assert lines[0]["instructions"] == lines[1]["instructions"] > 0


def without(pattern):
    return lambda text: "".join(it for it in text.splitlines(True) if not re.search(pattern, it))


def test_causes_add_up_with_lines_missing(case, tmp_path):
    summary = rewritten(case("gem5/sort-rv64"), tmp_path, without(" hit ")).ask("prof-summary")
    known = sum(it or 0 for it in summary["causes"].values())
    assert known == pytest.approx(summary["cycles"] - summary["unattributed_cycles"], abs=1)


def test_the_front_end_is_unknown_without_its_stages(case, tmp_path):
    change = without("O3PipeView:(decode|rename|dispatch|issue|complete)")
    cut = rewritten(case("gem5/sort-rv64"), tmp_path, change, flags="O3PipeView")
    assert cut.ask("prof-summary")["causes"]["frontend"] is None


def test_another_runs_description_is_named_and_remembered(case, tmp_path):
    mixed = rewritten(case("gem5/sort-rv64"), tmp_path)
    shutil.copy(DATA / "gem5/control-timing/config.ini", tmp_path)
    for _ in range(2):
        summary = mixed.ask("prof-summary")
        assert warns(summary, "config.ini") and not warns(summary, "No config.ini")


def executions(case):
    """Each access, with all that the trace measured of it."""
    done = cycleprof("export", case.elf, case.trace, "--format", "csv", "--table", "accesses")
    assert done.returncode == 0, done.stderr
    head, *rows = (it.split(",") for it in done.stdout.splitlines())
    return [tuple(it[head.index(key)] for key in ("pc", "address")) for it in rows], [
        it[head.index("cycle")] for it in rows
    ]


def is_within(part, whole):
    return "\n".join(map(str, part)) in "\n".join(map(str, whole))


@pytest.mark.parametrize("name", ["heap", "gem5/sort-rv64", "commits/spike", "commits/ibex"])
def test_a_slice_gives_the_whole_runs_figures_for_its_ops(case, tmp_path, name):
    whole, chance = case(name), random.Random(19)
    lines, (all_ops, all_cycles) = text_of(whole).splitlines(True), executions(whole)
    for number in range(5):
        start = chance.randrange(len(lines) // 2)
        end = start + chance.randrange(len(lines) // 8, len(lines) // 2)
        folder = tmp_path / str(number)
        folder.mkdir()
        for description in itertools.chain(*map(whole.folder.glob, ("result.xml", "config.ini"))):
            shutil.copy(description, folder)
        (folder / "slice").write_text("".join(lines[start:end]))
        part = Case(whole.elf, folder / "slice")
        ops, cycles = executions(part)
        # An op at the cut may have lost some of its lines.
        edge = len(ops) // 10
        assert len(ops) > 100 and is_within(ops[edge:-edge], all_ops), (start, end)
        assert not warns(part.ask("prof-summary"), "hole")
        if name != "commits/spike":
            steps = [
                [int(b) - int(a) for a, b in itertools.pairwise(it)] for it in (cycles, all_cycles)
            ]
            assert is_within(steps[0][edge:-edge], steps[1]), (start, end)


@pytest.mark.parametrize("name", ["heap", "gem5/sort-rv64", "commits/ibex"])
def test_a_hole_is_told_and_charged_to_nobody(case, tmp_path, name):
    whole = case(name)
    lines = text_of(whole).splitlines(True)
    del lines[len(lines) // 3 : 2 * len(lines) // 3]
    (tmp_path / "log").write_text("".join(lines))
    holed, all_of_it = (it.ask("prof-summary") for it in (Case(whole.elf, tmp_path / "log"), whole))
    assert warns(holed, "a hole")
    assert holed["cycles"] < 0.9 * all_of_it["cycles"]


def with_setting(foo, name):
    return Case(foo.elf, DATA / "settings" / name / "vis.c0.log.xz").ask("prof-summary")


def test_a_frozen_core_makes_no_misses(foo):
    summary = with_setting(foo, "miss-list")
    assert (summary["load_misses"], summary["warnings"]) == (1082, [])
    # The same run with a perfect cache takes that many cycles less.
    assert summary["causes"]["memory"] == pytest.approx(30_128, rel=0.02)


def test_a_pessimistic_hit_predictor_is_modelled(foo):
    summary = with_setting(foo, "pessimistic")
    assert summary["causes"]["memory"] == pytest.approx(2740, rel=0.05)
    assert summary["modelled_cycles"] == pytest.approx(summary["cycles"], rel=0.02)


def test_loads_that_are_issued_twice_count_as_misses(foo):
    summary = with_setting(foo, "multi-issue")
    assert summary["load_misses"] == pytest.approx(1695, rel=0.05) and summary["warnings"] == []


def test_a_setting_that_the_model_lacks_is_named(case, tmp_path):
    def change(text):
        return text.replace("trapLatency=13", "trapLatency=90")

    odd = rewritten(case("gem5/sort-rv64"), tmp_path, change_config=change)
    assert warns(odd.ask("prof-summary"), "trapLatency=90")


def test_instruction_queues_of_a_newer_gem5_are_read(case, tmp_path):
    def change(text):
        entries = re.search(r"numIQEntries=(\d+)", text)[1]
        text = text.replace("fuPool=system.cpu.fuPool\n", "instQueues=system.cpu.instQueues\n")
        text = re.sub(r"numIQEntries=\d+\n", "", text)
        return f"{text}\n[system.cpu.instQueues]\nnumEntries={entries}\nfuPool=system.cpu.fuPool\n"

    sort = case("gem5/sort-rv64")
    newer = rewritten(sort, tmp_path, change_config=change).ask("prof-summary")
    assert newer["causes"] == sort.ask("prof-summary")["causes"] and not warns(newer, "leaves out")


def test_a_prefetch_and_an_uncached_access_are_no_misses(case, tmp_path):
    def add(text):
        more = (
            r"\1access for SoftPFReq [9000:9007] miss" + "\n"
            r"\1access for ReadReq [10000000:10000003] UC" + "\n"
        )
        return re.sub(
            r"(?m)^( *\d+: system.cpu.dcache: )access for WriteReq.*\n", r"\g<0>" + more, text
        )

    sort = case("gem5/sort-rv64")
    noisy = rewritten(sort, tmp_path, add).ask("prof-summary")
    assert noisy["load_misses"] == sort.ask("prof-summary")["load_misses"]
    assert not warns(noisy, "cannot be read")


def test_the_dump_of_statistics_that_matches_is_compared(case, tmp_path):
    sort = case("gem5/sort-rv64")
    dumped, own = rewritten(sort, tmp_path), (sort.folder / "stats.txt").read_text()
    begin = "---------- Begin Simulation Statistics ----------\n"
    other = re.sub(r"(?m)^(\S+ +)\d+", r"\g<1>777", own)
    texts = (it.replace(begin, "") for it in (other, own, other))
    (tmp_path / "stats.txt").write_text("".join(begin + it for it in texts))
    summary = dumped.ask("prof-summary")
    assert summary["simulator"] == sort.ask("prof-summary")["simulator"] and not summary["warnings"]
