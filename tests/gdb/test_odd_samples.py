"""perf's recordings as other versions and other options write them."""

import shutil

import pytest

from support import sampling
from support.cases import DATA, Case
from support.product import CYCLEPROF, converse, refusal, run


def functions(trace, options=""):
    return converse([CYCLEPROF, "gdb", trace], [f"prof-top -json {options} functions"])[0].json


@pytest.mark.parametrize(
    "name, samples, unit",
    [("hybrid", 97, "cycles"), ("hybrid-old", 10, "cycles"), ("no-time", 10, "samples")],
)
def test_the_hot_function_leads(name, samples, unit):
    first = functions(DATA / "odd" / f"{name}.perf.txt")["rows"][0]
    assert (first["name"], first["samples"], first["unit"]) == ("crunch", samples, unit)


def test_one_kind_of_core_can_be_chosen():
    rows = functions(DATA / "odd/hybrid.perf.txt", "-event cpu_atom")["rows"]
    assert [(it["name"], it["samples"]) for it in rows] == [("setup", 3)]


@pytest.fixture
def work(tmp_path):
    sampling.require_perf()
    return sampling.build(tmp_path, "-fno-omit-frame-pointer")


def perf_record(work, *options):
    data = work.with_name("perf.data")
    done = run("perf", "record", "-N", "-e", "cpu-clock:u", *options, "-o", data, work)
    assert done.returncode == 0, done.stderr
    return Case(work, data)


def test_a_recording_with_no_build_ids_says_so(work):
    warnings = perf_record(work, "-B").ask("prof-summary")["warnings"]
    assert any("no build ID" in it for it in warnings)


def test_a_folder_of_threads_is_read(work):
    recorded = perf_record(work, "--threads")
    assert recorded.trace.is_dir()
    assert recorded.ask("prof-top functions")["rows"][0]["name"] == "heavy"


def test_source_lines_in_the_text_lose_no_caller(work):
    data = perf_record(work, "-g", "--user-callchains", "-F", "300").trace
    callers = []
    for name, fields in (("plain", []), ("lines", ["-F", "+srcline"])):
        work.with_name(name).write_text(run("perf", "script", "-i", data, *fields).stdout)
        report, summary = Case(work, work.with_name(name)).ask("prof-func main", "prof-summary")
        callers.append((report["inclusive"]["samples"], summary["warnings"]))
    assert callers[0] == callers[1]


def test_a_newer_perfs_file_names_the_cure(work):
    data = perf_record(work).trace
    newer = bytearray(data.read_bytes())
    newer[16:24] = (4000).to_bytes(8, "little")
    at = int.from_bytes(newer[24:32], "little")
    newer[at + 4 : at + 8] = (3984).to_bytes(4, "little")
    data.write_bytes(newer)
    assert "CYCLEPROF_PERF" in refusal("index", data)


def test_a_sample_is_moved_back_to_the_slow_access(tmp_path):
    sampling.require_perf()
    program = tmp_path / "openmp"
    source = shutil.copy(DATA / "recorder/openmp.c", tmp_path)
    assert run("gcc", "-O2", "-g", "-fopenmp", source, "-o", program).returncode == 0
    recorded = sampling.record(program, "--event", "cpu-clock")
    assert recorded.ask("prof-func transpose")["lines"][0]["line"] == 11
    moved, left = recorded.ask("prof-line openmp.c:11", "prof-line -uncorrected openmp.c:11")
    assert moved["samples"] > left["samples"]
