"""Weighted slices, and parts of a run by their instructions."""

import pytest

from support import recorder
from support.cases import DATA, Case
from support.product import cycleprof, refusal


def combined(tmp_path, elf, traces, *options):
    done = cycleprof("combine", elf, *traces, *options, "-o", tmp_path / "all.cpx")
    assert done.returncode == 0, done.stderr
    return Case(elf, tmp_path / "all.cpx")


def test_every_total_is_the_weighted_sum(case, tmp_path):
    cold, warm = case("foo-skipped"), case("foo-warmed")
    (tmp_path / "weights").write_bytes(b"\xef\xbb\xbf0.333333 0\r\n0.666667 1\r\n")
    both = combined(tmp_path, cold.elf, (cold.trace, warm.trace), "--weights", tmp_path / "weights")
    for query in ("prof-summary", "prof-line foo.c:54", "prof-var particles"):
        first, second, whole = (it.ask(query) for it in (cold, warm, both))
        for key in {"cycles", "instructions", "loads", "load_misses"} & set(whole):
            assert whole[key] == pytest.approx(first[key] + 2 * second[key], abs=1), (query, key)
    summary = both.ask("prof-summary")
    assert summary["coverage"]["estimated"] and summary["cycles_error"] is None
    assert sum("starts cold" in it and "first touch" in it for it in summary["warnings"]) == 1
    queries = ("prof-why", "prof-func main", "prof-top loops", "prof-whatif -hit particles")
    assert all(it.out and not it.err for it in both.gdb(*queries))


def test_slices_of_unequal_length_get_their_share_of_the_instructions(case, tmp_path):
    whole, part = case("foo"), case("foo-skipped")
    both = combined(tmp_path, whole.elf, (whole.trace, part.trace), "--weight", "0.25,0.75")
    first, second, mixed = (it.ask("prof-summary")["cpi"] for it in (whole, part, both))
    assert mixed == pytest.approx(0.25 * first + 0.75 * second, rel=0.002)


def test_recorded_slices_are_combined(tmp_path):
    program = recorder.build(tmp_path, DATA / "recorder/phases.c")
    slices = [
        recorder.record(
            tmp_path / f"{it}.cpx", program, "9999", "99", options=("--skip", it, "--limit", "50k")
        )
        for it in ("300k", "2M")
    ]
    both = combined(tmp_path, program, [it.index for it in slices], "--weight", "3,1")
    first, second = (it.ask("prof-summary")["cycles"] for it in slices)
    assert both.ask("prof-summary")["cycles"] == 3 * first + second
    assert both.ask("prof-top -limit 1")["rows"][0]["file"].endswith("phases.c")


def test_what_cannot_be_combined_is_refused(case, tmp_path):
    foo, out = case("foo"), ("-o", tmp_path / "all.cpx")
    two = ("combine", foo.elf, foo.trace, case("foo-skipped").trace, *out)
    assert "2 slices and 1 weights" in refusal(*two, "--weight", "1")
    assert "A weight is a number" in refusal(*two, "--weight", "1,nan")
    other = DATA / "settings/pessimistic/vis.c0.log.xz"
    assert "not of one machine" in refusal("combine", foo.elf, foo.trace, other, *out)


def test_ranges_of_instructions_add_up_to_the_run(foo):
    whole, first, rest = foo.ask(
        "prof-summary", "prof-summary -instructions ..9999", "prof-summary -instructions 10,000.."
    )
    assert first["instructions"] == 10_000
    for key in ("instructions", "loads", "load_misses"):
        assert first[key] + rest[key] == whole[key]
    _, focused = foo.gdb("prof-focus -instructions 100..199", "prof-stat -json")
    assert focused.json["instructions"] == 100
    assert "only 25,929" in foo.gdb("prof-top -instructions 30000..")[0].error


def test_the_replay_says_when_it_jumps(case, tmp_path):
    cold, warm = case("foo-skipped"), case("foo-warmed")
    both = combined(tmp_path, cold.elf, (cold.trace, warm.trace))
    within, across = both.gdb("starti", "continue")
    assert "jumped" not in within.out and "jumped over 1 gap" in across.out
