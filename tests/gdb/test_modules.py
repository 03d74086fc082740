"""Shared libraries, thread-local variables, a kernel and many threads: see tests/data/linked."""

import collections
import csv
import os
import re
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from support import linked
from support.browser import Browser
from support.cases import Case
from support.exports import annotated
from support.gem5 import rewritten, text_of
from support.index_file import sections_of
from support.linked import SYSROOT, LinkedCase, line_of
from support.product import EXTENSION, cycleprof, plain_gdb, refusal
from support.sampling import row

sys.path.insert(0, str(EXTENSION.parent))
import cycleprof as api  # noqa: E402

pytestmark = pytest.mark.multiarch

LOADER = "ld-linux-riscv64-lp64d.so.1"
UNKNOWN = "(no known module)"
WEIGH, PUSH = line_of("tally.c", "weigh"), line_of("tally.c", "push")
FILL, BLOCK = line_of("user.c", "fill"), line_of("user.c", "block")
PLUG = line_of("plugin.c", "plug")


@pytest.fixture(scope="module")
def lazy(tmp_path_factory):
    """A PIE that binds each function at its first call, and that opens a plugin."""
    folder = tmp_path_factory.mktemp("lazy")
    plugin = linked.build_library(folder / "plugin.so", "plugin.c")
    return linked.traced_user(folder, arguments=[plugin])


@pytest.fixture(scope="module")
def eager(tmp_path_factory):
    """At a fixed address, so it holds a copy of `weights`; and bound at its start."""
    return linked.traced_user(tmp_path_factory.mktemp("eager"), "-no-pie", "-fno-pie", "-Wl,-z,now")


@pytest.fixture(params=["lazy", "eager"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def own_index(tmp_path, monkeypatch):
    """An index remembers its sysroot and its further ELFs."""
    monkeypatch.setenv("CYCLEPROF_INDEX_DIR", str(tmp_path))


@pytest.fixture
def alone(eager, tmp_path, own_index):
    """The program in a folder that does not have its library."""
    return replace(eager, elf=shutil.copy(eager.elf, tmp_path))


def with_options(run, *options):
    return replace(run, options=(*run.options, *options))


def counts(answer):
    return answer["loads"], answer["stores"]


def own_counts(answer):
    """Less the loader's, which clears and copies variables."""
    lines = [it for it in answer["lines"] if it["line"]]
    return sum(it["loads"] for it in lines), sum(it["stores"] for it in lines)


def callers(answer):
    return {it["function"]: it["calls"] for it in answer["callers"]}


def instructions_by_module(run):
    return {it["name"]: it["instructions"] for it in run.ask("prof-top modules")["rows"]}


def biases(summary):
    return {
        os.path.basename(it["path"]): int(it["bias"], 16) for it in summary["modules"] if it["path"]
    }


def warning_about_modules(summary):
    (found,) = [it for it in summary["warnings"] if "no known module" in it]
    return found


def section_sizes(index):
    return {name: size for name, (_, size) in sections_of(Path(index).read_bytes()).items()}


def build_id(elf):
    return re.search(r"Build ID: (\w+)", linked.tool("readelf", "-n", elf))[1]


def test_every_instruction_is_in_its_module(eager):
    summary, top = eager.ask("prof-summary", "prof-top modules")
    files = [eager.elf, eager.folder / "libtally.so", SYSROOT / "lib/libc.so.6"]
    files.append(SYSROOT / "lib" / LOADER)
    assert {it["path"]: it["build_id"] for it in summary["modules"]} == {
        str(it): build_id(it) for it in files
    }
    pcs = [int(it, 16) for it in re.findall(r"T0 : (\w+)", eager.trace.read_text())]
    starts = sorted((bias, name) for name, bias in biases(summary).items())
    ends = [bias for bias, _ in starts[1:]] + [2**64]
    assert {it["name"]: it["instructions"] for it in top["rows"]} == {
        name: sum(start <= pc < end for pc in pcs) for (start, name), end in zip(starts, ends)
    }
    entry = re.search(r"Entry point address: +(\w+)", linked.tool("readelf", "-h", files[-1]))[1]
    assert biases(summary)[LOADER] + int(entry, 16) == pcs[0] and biases(summary)["user"] == 0
    assert (summary["timing"], summary["timed_share"]) == ("modelled", 1)
    last = summary["cycles"] - 1
    assert summary["windows"] == [{"first_cycle": 0, "last_cycle": last, "weight": 1}]
    assert ["its times are modelled" in it for it in summary["warnings"]] == [True]
    assert summary["replay"]["loads_contradicted"] == 0


def test_blocks_from_the_c_library(either):
    block, nodes = either.ask(f"prof-var -alloc {BLOCK}", f"prof-var -by field -alloc {PUSH}")
    assert (block["name"], block["blocks"], block["size"]) == ("block", 1, 800)
    assert counts(block) == (50, 100)
    assert (nodes["type"], nodes["blocks"], nodes["size"]) == ("struct node", 12, 16)
    assert {it["label"]: counts(it) for it in nodes["groups"]} == {
        "value": (12, 12),
        "next": (12, 12),
    }


def test_calls_go_through_the_plt(either):
    weigh, scaled, malloc, top = either.ask(
        "prof-func weigh",
        "prof-func libtally.so:scaled",
        "prof-func malloc",
        "prof-top -limit 0 functions",
    )
    assert callers(weigh) == {"main": 5, "once_more": 1} and callers(scaled) == {"weigh": 6}
    assert (callers(malloc)["push"], callers(malloc)["use_heap"]) == (12, 1)
    assert row(top["rows"], "weigh")["module"] == "libtally.so"
    assert row(top["rows"], "weigh@plt")["instructions"] == 6 * 3
    is_lazy = (either.folder / "plugin.so").exists()
    assert ("(PLT of user)" in [it["name"] for it in top["rows"]]) == is_lazy


def test_lines_and_globals_of_a_library(either):
    line, weights, one, history, count = either.ask(
        f"prof-line {WEIGH}",
        "prof-var weights",
        "prof-var weights[3]",
        "prof-var libtally.so:history",
        "prof-var weighings",
    )
    assert (line["function"], line["executions"], line["loads"]) == ("weigh", 5 * 32 + 4, 164)
    assert [it["name"] for it in line["objects"]] == ["weights"]
    assert (weights["type"], own_counts(weights)) == ("int [32]", (164, 32))
    assert [own_counts(it) for it in (one, history, count)] == [(6, 1), (0, 6), (6, 6)]


def test_a_copied_global_is_the_programs(eager):
    assert re.search(r"R_RISCV_COPY .* weights", linked.tool("readelf", "-rW", eager.elf))
    copy, original = eager.ask("prof-var weights", "prof-var libtally.so:weights")
    address = re.search(r"(\w+) \w weights\n", linked.tool("nm", eager.elf))[1]
    assert int(copy["address"], 16) == int(address, 16) != int(original["address"], 16)
    assert own_counts(original) == (0, 0) and original["loads"] > 0
    with pytest.warns(UserWarning, match="modelled on gem5"):
        trace = api.Trace(eager.trace, eager.elf, sysroot=SYSROOT)
    assert trace.var("weights", by="element")["groups"][0]["label"] == "weights[0]"


def test_thread_local_variables(either):
    queries = [f"prof-var -json {it}" for it in ("tls", "tls[3]", "marks", "marks[1]")]
    replies = either.gdb(*queries, "break count", "run", *queries, "prof-var -json tls[slot]")
    for found in (replies[:4], replies[6:10]):
        assert [own_counts(it.json) for it in found] == [(20, 20), (10, 10), (6, 6), (2, 2)]
        assert {it.json["kind"] for it in found} == {"thread_local"}
    assert replies[0].json["type"] == "int [8]" and own_counts(replies[-1].json) == (10, 10)


def test_the_replay_has_the_libraries(either):
    commands = ["break weigh", "run", "backtrace", "info sharedlibrary", "print weights[31]"]
    commands += ["finish", "delete", "break malloc", "continue", "backtrace", "print history[4]"]
    commands += ["print total", "continue 2", "reverse-finish"]
    out = [it.out for it in either.gdb(*commands)]
    frames = [re.findall(r"(?m)^#\d+ +(?:\w+ in )?(\w+) \(", out[at]) for at in (2, 9)]
    assert frames == [["weigh", "main"], ["malloc", "use_heap", "main"]]
    listed = re.findall(r"(?m)Yes.* /.*/(.*)$", out[3])
    assert listed == ["libtally.so", "libc.so.6", LOADER]
    weighed = sum(range(32)) * 3 + 7
    assert out[4].endswith("= 31\n") and f"Value returned is $2 = {weighed}\n" in out[5]
    assert out[10].endswith("= 496\n") and out[11].endswith(f"= {5 + 5 * weighed + 26}\n")
    assert "push (" in out[13]


@pytest.mark.parametrize("function, place, runs", [("weigh", WEIGH, 164), ("fill", FILL, 32)])
def test_views_of_moved_code_with_a_process_and_without(lazy, function, place, runs):
    views = [f"prof-line -json {place}", f"prof-list -json {function}"]
    views.append(f"prof-disas -json {function}")
    here = [it.rpartition(" ")[0] for it in views]
    replies = lazy.gdb(*views, f"break {place}", "run", "print/x $pc", *here, "kill", *views)
    pc = replies[5].out.split()[-1]
    assert int(pc, 16) > 2**32
    texts = []
    for line, listing, code in (replies[:3], replies[6:9], replies[10:]):
        assert line.json["executions"] == runs and pc in [it["pc"] for it in line.json["insns"]]
        (listed,) = [it for it in listing.json["rows"] if it["line"] == line.json["line"]]
        assert listed["executions"] == runs and "weights[at]" in listed["text"]
        (shown,) = [it for it in code.json["rows"] if it["pc"] == pc]
        assert shown["executions"] == runs
        texts.append(shown["text"])
    assert len(set(texts)) == 1 and re.fullmatch(r"[ls]w a\d,0\(a\d\)", texts[0])


def test_each_way_to_name_the_sysroot(eager, tmp_path, own_index):
    root = tmp_path / "root"
    (root / "opt").mkdir(parents=True)
    for name in ("libc.so.6", LOADER):
        shutil.copy(SYSROOT / "lib" / name, root / "opt")
    (root / "lib").symlink_to("/opt")

    def c_library(summary):
        return [it["path"] for it in summary["modules"] if "libc" in str(it["path"])]

    load = f"prof-load -sysroot {root} {eager.trace}"
    _, summary = plain_gdb(eager.elf, load, "prof-summary -json")
    assert c_library(summary.json) == [str(root / "opt/libc.so.6")]
    remembered = replace(eager, options=()).ask("prof-summary")
    assert c_library(remembered) == c_library(summary.json)
    with pytest.warns(UserWarning, match="modelled on gem5"):
        trace = api.Trace(eager.trace, eager.elf, sysroot=SYSROOT)
    assert c_library(trace.summary()) == [str(SYSROOT / "lib/libc.so.6")]
    assert trace.var("block")["stores"] == 100
    assert "nowhere" in refusal("index", eager.trace, "--sysroot", tmp_path / "nowhere")


@pytest.mark.parametrize(
    "flags, reason",
    [
        (None, "libtally.so was not found"),
        (["-DSTART=8"], "libtally.so is not the build that ran"),
        (["-O0"], "no code in the trace matches"),
    ],
)
def test_a_library_that_is_missing_or_of_another_build(eager, alone, tmp_path, flags, reason):
    library = tmp_path / "libtally.so"
    if flags:
        linked.build_library(library, "tally.c", *flags)
    summary, modules, functions, block, calls = alone.ask(
        "prof-summary",
        "prof-top modules",
        "prof-top -limit 0 functions",
        "prof-var block",
        "prof-func count",
    )
    assert reason in warning_about_modules(summary)
    names = {it["name"] for it in functions["rows"]}
    assert "main" in names and not names & {"weigh", "scaled", "mark", "push"}
    assert counts(block) == (50, 100) and callers(calls) == {"main": 20}
    if flags:
        assert "does not match" in refusal("gdb", "--elf", library, alone.elf, alone.trace)
    shutil.copy(eager.folder / "libtally.so", library)
    whole = instructions_by_module(alone)
    assert row(modules["rows"], UNKNOWN)["instructions"] == whole["libtally.so"]
    assert f"{whole['libtally.so']:,} instructions" in warning_about_modules(summary)


def test_a_library_may_be_named_under_another_name(eager, alone, tmp_path):
    run = with_options(alone, "--elf", shutil.copy(eager.folder / "libtally.so", tmp_path / "old"))
    summary, marks = run.ask("prof-summary", "prof-var marks")
    assert list(biases(summary)).count("old") == 1 and own_counts(marks) == (6, 6)
    made = os.stat(summary["index"]).st_ino
    assert os.stat(alone.ask("prof-summary")["index"]).st_ino == made


def test_a_program_with_none_of_its_libraries(alone, tmp_path):
    run = replace(alone, options=("--sysroot", tmp_path))
    summary, weights = run.ask("prof-summary", "prof-var weights")
    assert "libc.so.6 was not found" in warning_about_modules(summary)
    assert list(biases(summary)) == ["user"] and own_counts(weights) == (0, 32)
    *_, trace = run.gdb(f"break {BLOCK}", "run", "stepi 3", "backtrace")
    assert re.search(r"#0 .* malloc@plt .*\n#1 .* use_heap .*\n#2 .* main ", trace.out)


def test_a_library_that_was_opened_at_run_time(lazy, own_index):
    plugin = lazy.folder / "plugin.so"
    assert "--elf FILE" in warning_about_modules(lazy.ask("prof-summary"))
    unknown = instructions_by_module(lazy)[UNKNOWN]
    queries = ("prof-summary", f"prof-line {PLUG}", "prof-var squares", "prof-func plug")
    summary, line, squares, plug = found = with_options(lazy, "--elf", plugin).ask(*queries)
    assert line["executions"] == 24 and own_counts(squares) == (1, 24)
    assert callers(plug) == {"main": 1}
    remembered = instructions_by_module(lazy)
    assert remembered["plugin.so"] == unknown and UNKNOWN not in remembered

    bias = biases(summary)["plugin.so"]
    assert with_options(lazy, "--elf", f"{plugin}@{bias:#x}").ask(*queries)[1:] == found[1:]
    for address, words in (
        (f"{bias + 4096:#x}", f"at {bias + 4096:#x} does not match"),
        (f"{bias + 2:x}", "does not match"),
        (f"{biases(summary)['libtally.so']:x}", "does not match"),
        ("here", "is no address"),
    ):
        assert words in refusal("gdb", "--elf", f"{plugin}@{address}", lazy.elf, lazy.trace)


def test_an_address_is_remembered_for_its_program_alone(lazy, own_index):
    bias = biases(lazy.ask("prof-summary"))["user"]
    assert "does not match" in refusal("index", lazy.trace, "--elf", f"{lazy.elf}@{bias + 4096:x}")
    assert cycleprof("index", lazy.trace, "--elf", f"{lazy.elf}@{bias:x}").returncode == 0
    assert replace(lazy, elf=lazy.folder / "libtally.so").ask("prof-func weigh")["calls"] == 6


def test_a_debug_file_is_found_by_its_build_id(eager, alone, tmp_path):
    library, root = eager.folder / "libtally.so", tmp_path / "root"
    name = build_id(library)
    debug = root / "usr/lib/debug/.build-id" / name[:2] / f"{name[2:]}.debug"
    debug.parent.mkdir(parents=True)
    linked.tool("strip", library, "-o", root / "usr/lib/libtally.so")
    for other in ("libc.so.6", LOADER):
        shutil.copy(SYSROOT / "lib" / other, root / "usr/lib")
    run = replace(alone, options=("--sysroot", root))
    weigh, line = run.gdb("prof-func -json weigh", f"prof-line {WEIGH}")
    assert (weigh.json["calls"], weigh.json["line"]) == (6, None) and "tally.c" in line.error

    linked.tool("objcopy", "--only-keep-debug", library, debug)
    line, scaled, _, stop = run.gdb(
        f"prof-line -json {WEIGH}", "prof-func -json scaled", "break scaled", "run"
    )
    assert (line.json["executions"], scaled.json["calls"]) == (164, 6)
    assert re.search(r"scaled \(value=.*496\) at .*tally.c", stop.out)


@pytest.mark.parametrize("name", ["a b&<c>'\"$x@1,é:%41", "not UTF-8 \udcff", "two\nlines\x01"])
def test_a_library_in_a_folder_with_an_odd_name(eager, tmp_path, own_index, name):
    (tmp_path / name).mkdir()
    shutil.copy(eager.folder / "libtally.so", tmp_path / name)
    run = replace(eager, elf=shutil.copy(eager.elf, tmp_path / name))
    line, _, _, trace = run.gdb(f"prof-line -json {WEIGH}", "break malloc", "run", "backtrace")
    assert line.json["executions"] == 164 and "use_heap" in trace.out
    *_, stop = run.gdb("break weigh", "run")
    assert "weigh (count=" in stop.out


def test_a_sysroot_that_is_not_utf8_is_remembered(eager, tmp_path, own_index):
    (tmp_path / "\udcff").symlink_to(SYSROOT)
    index = tmp_path / "run.cpx"
    for options in (("--sysroot", tmp_path / "\udcff"), ("--set", "l1d.latency=2")):
        done = cycleprof("index", eager.trace, "--elf", eager.elf, "-o", index, *options)
        assert done.returncode == 0 and "no known module" not in done.stderr


def test_a_kernel(eager, tmp_path, own_index):
    """QEMU runs it at a low address. Moved, it then follows the program's last system call."""
    low, high = 0x7650_0000, 0xFFFF_FFFF_F650_0000
    flags = ("-nostdlib", "-static", "-fno-pie", "-no-pie", "-mcmodel=medany", "-Wl,--no-relax")
    trial, kernel = (
        linked.build(tmp_path / name, "kernel.c", *flags, f"-Wl,-Ttext-segment={start:#x}")
        for name, start in (("trial", low), ("vmlinux", high))
    )

    def move(found):
        value = int(found[0], 16)
        return hex(value + high - low) if 0 <= value - low < 2**20 else found[0]

    own = [(0, re.sub(r"0x\w+", move, it)) for _, it in linked.executed(trial)]
    users = [(0, it.split(": ", 2)[2]) for it in eager.trace.read_text().splitlines(True)]
    run = LinkedCase(eager.elf, linked.write_trace(tmp_path / "trace.out", users + own))
    assert instructions_by_module(run)[UNKNOWN] == len(own)
    run = with_options(run, "--elf", kernel)
    summary, modules, tick, jiffies = run.ask(
        "prof-summary", "prof-top modules", "prof-func vmlinux:tick", "prof-var jiffies"
    )
    assert [it["kind"] for it in summary["modules"] if it["path"] == str(kernel)] == ["kernel"]
    assert row(modules["rows"], "vmlinux")["instructions"] == len(own)
    assert tick["calls"] == 40 and counts(jiffies) == (40, 40)
    *_, value = run.gdb("break tick", "ignore 1 7", "run", "print jiffies")
    assert value.out == "$1 = 7\n"


def test_exports_and_the_report(eager, tmp_path):
    def written(command, name, *words):
        words = (*eager.options, eager.elf, eager.trace, *words, "-o", tmp_path / name)
        done = cycleprof(command, *words)
        assert done.returncode == 0, done.stderr
        return tmp_path / name

    summary, weigh = eager.ask("prof-summary", "prof-func weigh")
    own = weigh["self"]["instructions"]
    profile = written("export", "callgrind.out", "--format", "callgrind")
    total, functions = annotated(profile, "instructions")
    assert total == summary["instructions"]
    assert [count for name, count in functions.items() if name.endswith(":weigh")] == [own]
    assert re.search(r"(?m)^c?ob=.*libtally\.so$", profile.read_text())
    with written(
        "export", "functions.csv", "--format", "csv", "--table", "functions"
    ).open() as text:
        found = row(list(csv.DictReader(text)), "weigh")
    assert (found["module"], int(found["instructions"])) == ("libtally.so", own)

    with Browser(tmp_path) as browser:
        browser.open(written("report", "report.html"))
        assert browser.texts(".tiles dd:not(.note)")[1] == f"{total:,}" and browser.errors() == []


def test_64_threads_store_their_code_once(tmp_path):
    run = linked.traced(linked.build(tmp_path / "crowd", "crowd.c", "-pthread"))
    place = line_of("crowd.c", "work")
    each = [f"prof-var -thread {it} own" for it in (1, 2, 64)]
    summary, work, line, *own = run.ask(
        "prof-summary", "prof-func work", f"prof-line {place}", *each
    )
    ran = collections.Counter(map(int, re.findall(r"system\.cpu(\d+)", run.trace.read_text())))
    assert {it["id"]: it["instructions"] for it in summary["threads"]} == ran and len(ran) == 65
    assert (work["calls"], line["stores"]) == (64, sum(range(65)))
    assert len({it["pc"] for it in line["insns"]}) == len(line["insns"])
    two = tmp_path / "two.out"
    two.write_text("".join(re.findall(r".*system\.cpu[01]:.*\n", run.trace.read_text())))
    cycleprof("index", two, "-o", tmp_path / "two.cpx", check=True)
    sizes = [section_sizes(it)["ops"] for it in (summary["index"], tmp_path / "two.cpx")]
    assert sizes[0] < sizes[1] * 1.1
    # The threads are numbered as they first run, which need not be as they were made.
    rounds = run.ask(*(f"prof-line -thread {it} {place}" for it in range(1, 65)))
    assert sorted(it["stores"] for it in rounds) == list(range(1, 65))
    assert [own_counts(it)[1] for it in own] == [rounds[it]["stores"] for it in (0, 1, 63)]


def test_64_processes_store_their_code_once(case, tmp_path):
    one = case("gem5/control-timing")
    lines = [it for it in text_of(one).splitlines(True) if ": T0 : " in it]
    sections = {}
    for count in (1, 64):
        run = Case(one.elf, tmp_path / f"{count}.out")
        cpus = [f"system.cpu{it}" for it in range(count)]
        run.trace.write_text("".join(it.replace("system.cpu", cpu) for it in lines for cpu in cpus))
        summary = run.ask("prof-summary")
        assert [it["instructions"] for it in summary["threads"]] == [len(lines)] * count
        sections[count] = section_sizes(summary["index"])
    for name in ("module_ops", "op_origins", "places", "functions"):
        assert sections[64][name] == sections[1][name] > 0


def test_switching_cpus_gives_a_window_for_each_timed_stretch(case, tmp_path):
    one = case("gem5/control-timing")
    lines = [it for it in text_of(one).splitlines(True) if ": T0 : " in it]
    parts = [lines[at * len(lines) // 5 : (at + 1) * len(lines) // 5] for at in range(5)]
    cpus = ["system.cpu", "system.fast"] * 3
    text = "".join(it.replace("system.cpu", cpu) for part, cpu in zip(parts, cpus) for it in part)
    fast = "[system.fast]\ntype=BaseAtomicSimpleCPU\ncpu_id=0\nclk_domain=system.clk_domain\n"
    run = rewritten(one, tmp_path, lambda _: text, change_config=lambda config: config + fast)
    summary, top = run.ask("prof-summary", "prof-top -limit 0 lines")
    windows, timed = summary["windows"], sum(map(len, parts[::2]))
    period = 1000  # Ticks.
    starts = [int(part[0].split(":")[0]) // period for part in parts[::2]]
    assert [it["first_cycle"] for it in windows] == starts
    assert summary["cycles"] == sum(it["last_cycle"] - it["first_cycle"] + 1 for it in windows)
    rows = sum(it["cycles"] for it in top["rows"])
    assert rows + summary["unattributed_cycles"] == pytest.approx(summary["cycles"])
    assert (summary["instructions"], summary["timed_share"]) == (timed, timed / len(lines))


def test_a_dynamic_program_on_gem5(case):
    found = case("gem5/heap-x86-dynamic")
    run = LinkedCase(found.elf, found.trace, ("--sysroot", found.folder / "sysroot"))
    summary, first, second, scratch, objects, errno, strrchr = run.ask(
        "prof-summary",
        "prof-var -alloc heap.c:29",
        "prof-var -alloc heap.c:34",
        "prof-var use_stack::scratch",
        "prof-top -limit 0 vars",
        "prof-var errno",
        "prof-func strrchr",
    )
    assert [counts(it) for it in (first, second, scratch)] == [(1000, 1000), (250, 500), (100, 100)]
    assert summary["warnings"] == [] and len(summary["modules"]) == 3
    assert 0x7FFFF8019BA0 - biases(summary)["ld-linux-x86-64.so.2"] == 0x1ABA0
    stalls = {kind: 0 for kind in ("unknown", "all")}
    for it in objects["rows"]:
        stalls["all"] += it["stall_cycles"]
        stalls["unknown"] += it["stall_cycles"] if it["kind"] == "unknown" else 0
    # What is left is the memory that the loader maps for itself.
    assert stalls["unknown"] < stalls["all"] / 8
    # free saves it and puts it back.
    assert errno["kind"] == "thread_local"
    assert [counts(it) for it in errno["lines"] if it["function"] == "free"] == [(2, 2)]

    # strrchr is the one indirect function that is called. strlen is only looked up.
    chooser, strlen = run.gdb("prof-func -json strrchr (resolver)", "prof-func strlen")
    assert (strrchr["name"], strrchr["calls"]) == ("strrchr", 1)
    assert chooser.json["name"] == "strrchr (resolver)" and "indirect function" in strlen.error
    *_, trace = run.gdb("break malloc", "run", "backtrace")
    assert re.search(r"#0 .*malloc.*\n#1 .* main .*heap.c:29", trace.out)


@pytest.mark.parametrize("name", ["foo-x86", "foo-aarch64"])
def test_thread_locals_of_a_static_program(case, name):
    """malloc sets up its cache once, and looks at it for each of the list's 288 nodes."""
    tcache = case(f"gem5/{name}").ask("prof-var tcache")
    assert (tcache["kind"], tcache["size"], tcache["stores"]) == ("thread_local", 8, 1)
    assert tcache["loads"] >= 288 and "malloc" in [it["function"] for it in tcache["lines"]]
