"""Where an index comes from, where it goes, and when it is made again."""

import gzip
import lzma
import os
import shutil
import subprocess
import threading

import pytest

from support.cases import DATA, Case
from support.product import cycleprof, run

FIGURES = (
    "cycles",
    "instructions",
    "loads",
    "stores",
    "load_misses",
    "line_fills",
    "causes",
    "warnings",
)


def figures(case):
    summary = case.ask("prof-summary")
    return {key: summary[key] for key in FIGURES}


def text_of(case):
    return lzma.decompress(case.trace.read_bytes())


def beside(case, name, content):
    (case.folder / name).write_bytes(content)
    return Case(case.elf, case.folder / name)


def zstd(data):
    return subprocess.run(["zstd", "-c"], input=data, capture_output=True, check=True).stdout


def in_two(compress):
    return lambda text: compress(text[:1000001]) + compress(text[1000001:])


FORMS = {
    "plain": lambda text: text,
    "gzip members": in_two(lambda text: gzip.compress(text, 1)),
    "zstd frames": in_two(zstd),
    "xz streams": in_two(lambda text: lzma.compress(text, preset=0)),
    "CRLF and a byte-order mark": lambda text: b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"),
    "blank lines and trailing blanks": lambda text: text.replace(b"\n", b" \n\n"),
    "no final newline": lambda text: text.rstrip(),
}


@pytest.mark.parametrize("form", FORMS)
def test_format_is_told_from_content(own_copy, form):
    assert figures(beside(own_copy, "trace.txt", FORMS[form](text_of(own_copy)))) == figures(
        own_copy
    )


def test_pipe(own_copy):
    index = own_copy.folder / "piped.cpx"
    with own_copy.trace.open("rb") as trace, subprocess.Popen(
        ["cat"], stdin=trace, stdout=subprocess.PIPE
    ) as cat:
        done = cycleprof(
            "index", "-", "--config", own_copy.folder / "result.xml", "-o", index, stdin=cat.stdout
        )
    assert (done.returncode, done.stderr) == (0, "")
    assert "11,943 instructions in 7,077 cycles" in done.stdout
    assert Case(own_copy.elf, index).ask("prof-var first")["loads"] == 1000


def test_named_pipe_whose_machine_is_described_last(own_copy):
    pipe, machine = own_copy.folder / "pipe", own_copy.folder / "result.xml"
    expected, description = figures(own_copy), machine.read_bytes()
    machine.unlink()
    os.mkfifo(pipe)

    def simulate():
        with pipe.open("wb") as stream:
            stream.write(text_of(own_copy))
            machine.write_bytes(description)

    threading.Thread(target=simulate, daemon=True).start()
    assert figures(Case(own_copy.elf, pipe)) == expected


def test_pipe_is_kept_when_its_elf_is_refused(own_copy, foo):
    index = own_copy.folder / "piped.cpx"
    done = cycleprof(
        "index", "-", "--elf", foo.elf, "-o", index, stdin=None, input=text_of(own_copy).decode()
    )
    assert done.returncode == 1 and "does not match" in done.stderr and "not lost" in done.stderr
    assert figures(Case(own_copy.elf, index))["instructions"] == 11943


def test_index_is_reused_until_the_trace_changes(own_copy):
    def index():
        return cycleprof("index", own_copy.trace).stdout

    assert index().startswith(f"{own_copy.trace}.cpx: 11,943") and "up to date" in index()
    stamp = own_copy.trace.stat()
    shutil.copy(DATA / "onikiri/sort-O2/vis.c0.log.xz", own_copy.trace)
    os.utime(own_copy.trace, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert "2,270 instructions" in index()


def test_index_outlives_its_trace_and_takes_an_elf_later(own_copy, tmp_path):
    expected = figures(Case.in_folder(shutil.copytree(own_copy.folder, tmp_path / "other")))
    cycleprof("index", own_copy.trace)
    own_copy.trace.unlink()
    (own_copy.folder / "result.xml").unlink()
    assert figures(own_copy) == expected
    moved = shutil.move(f"{own_copy.trace}.cpx", tmp_path / "moved")
    assert Case(own_copy.elf, moved).ask("prof-line heap.c:12")["stores"] == 1600


def test_machine_is_assumed_until_it_is_described(own_copy):
    expected = figures(own_copy)
    trace = beside(own_copy, "second", own_copy.trace.read_bytes())
    hidden = shutil.move(own_copy.folder / "result.xml", own_copy.folder / "hidden")
    assumed = figures(trace)
    assert (assumed["line_fills"], assumed["load_misses"]) == (None, expected["load_misses"])
    assert "assumed to take 3 cycles" in assumed["warnings"][0]
    assert trace.ask("prof-var first")["fill_kinds"]["conflict"] is None
    shutil.move(hidden, own_copy.folder / "result.xml")
    assert figures(trace) == expected


def test_another_cache_needs_no_text(own_copy):
    before = figures(own_copy)["line_fills"]
    own_copy.trace.unlink()
    assert cycleprof("index", f"{own_copy.trace}.cpx", "--set", "l1d.size=1KiB").returncode == 0
    assert own_copy.ask("prof-summary")["fill_kinds"]["capacity"] > before


def test_another_runs_result_file_is_noticed(own_copy, foo):
    shutil.copy(foo.folder / "result.xml", own_copy.folder)
    assert "7,077 cycles against 31,548" in figures(own_copy)["warnings"][0]


def test_read_only_folder_sends_the_index_to_the_cache(own_copy, tmp_path):
    twin = Case.in_folder(shutil.copytree(DATA / "onikiri/sort-O2", tmp_path / "twin"))
    for case in (own_copy, twin):
        case.folder.chmod(0o555)
        assert (
            cycleprof("index", case.trace, env={"XDG_CACHE_HOME": tmp_path / "cache"}).returncode
            == 0
        )
        case.folder.chmod(0o755)
    assert (
        len(list(tmp_path.glob("cache/cycleprof/*.cpx"))) == len(list(tmp_path.rglob("*.cpx"))) == 2
    )


@pytest.mark.parametrize("compress", [bytes, gzip.compress, zstd, lzma.compress])
def test_trace_cut_off_by_a_killed_simulator(own_copy, compress):
    (own_copy.folder / "result.xml").unlink()
    data = compress(text_of(own_copy)[:2000000])
    summary = figures(beside(own_copy, "cut", data[: len(data) // 2]))
    assert 500 < summary["instructions"] < 2500
    assert "cut off" in summary["warnings"][0]


def test_trace_cut_between_lines(own_copy):
    text = text_of(own_copy)
    summary = figures(beside(own_copy, "cut", text[: text.index(b"\n", 3000000) + 1]))
    assert "cut off" in summary["warnings"][0]


def test_paths_stay_text(own_copy, tmp_path):
    folder = shutil.copytree(own_copy.folder, tmp_path / "a 'b' \"c\" $HOME é;`x`")
    shutil.copy(DATA / "programs/heap.c", folder)
    done = run(
        *[*cycleprof("--version").args[:1], "gdb", folder / "heap", folder / "vis.c0.log.xz"],
        "-batch",
        "-ex",
        "prof-line heap.c:12",
    )
    assert "values[i] = i;" in done.stdout
    assert "11,943" in own_copy.gdb(f"prof-load {folder / 'vis.c0.log.xz'}")[0].err
