"""Programs times settings."""

import csv
import shlex

import pytest

from support import recorder
from support.cases import DATA
from support.product import cycleprof, refusal

SIZES = ("--set", "l1d.size=8KiB,32KiB", "--set", "l1d.ways=8")


@pytest.fixture
def study(tmp_path):
    program = recorder.build(tmp_path, DATA / "recorder/bare.c", "-static", "-nostdlib", "-mavx2")

    def run(*options):
        words = ("--machine", "zen4", *SIZES, "-o", tmp_path / "out", *options)
        return cycleprof("study", *words, "--", program)

    return run


def rows_in(tmp_path):
    with (tmp_path / "out/study.csv").open() as file:
        return list(csv.DictReader(file))


def test_the_table_has_each_jobs_own_figures(study, tmp_path):
    done = study()
    assert done.returncode == 0, done.stderr
    rows = rows_in(tmp_path)
    assert [it["l1d.size"] for it in rows] == ["8KiB", "32KiB"]
    for row in rows:
        summary = recorder.Recording(row["index"], None).ask("prof-summary")
        assert float(row["cycles"]) == summary["cycles"] and f"{summary['cycles']:,}" in done.stdout
        assert float(row["memory"]) == summary["causes"]["memory"]
        assert row["basis"].startswith("modelled on zen4")
    assert "CPI by l1d.size" in (tmp_path / "out/study.html").read_text()


def test_it_goes_on_where_it_stopped_through_a_launcher(study, tmp_path):
    launcher, calls = tmp_path / "launch er", tmp_path / "calls"
    launcher.write_text(
        f'#!/bin/sh\necho "$1" >> {calls}\nshift\n'
        f'case "$*" in *32KiB*) test -e {tmp_path}/mended || exit 9;; esac\nexec "$@"\n'
    )
    launcher.chmod(0o755)
    options = ("--launcher", f"{shlex.quote(str(launcher))} -c2")
    failed = study(*options)
    assert failed.returncode == 1 and "1 of 2 jobs failed" in failed.stderr
    assert [it["cycles"] == "" for it in rows_in(tmp_path)] == [False, True]
    (tmp_path / "mended").touch()
    assert study(*options).returncode == 0
    assert calls.read_text().split() == ["-c2"] * 3


def test_names_stay_text(study, tmp_path):
    study("-p", "'=<b>' x")
    assert rows_in(tmp_path)[0]["program"].startswith("'")
    assert "<b>" not in (tmp_path / "out/study.html").read_text()


def test_a_setting_needs_values():
    assert "KEY=VALUE" in refusal("study", "--set", "l1d.size", "--", "true")
