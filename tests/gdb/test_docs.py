"""The manual's examples are run, and must print what it shows."""

import os
import re
import shlex
import shutil

import pytest

from support import sampling
from support.cases import DATA
from support.product import CYCLEPROF, EXTENSION, GDB, ROOT, converse, cycleprof, run
from support.recorder import needs_recorder

PAGES = {it.name: it for it in (ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md")))}
COMMAND = re.compile(r"(?:\(gdb\)|\$) (\S.*)|((?:cycleprof|prof-[a-z]+)(?: .*)?)")
# These need a simulator or the reader's own files, or show only a form. test_api.py, test_mi.py and
# test_tui.py have the examples of their own pages.
NOT_RUN = re.compile(
    r"\./prog\b|spike |core_\d|with onikiri|onikiri2|gem5\.opt|core\.log|deflate|\[OPTIONS\]|-i=mi"
    r"|┌|prog\.weights|\./solve|\./grid"
)
FIRST_GDB = "cycleprof gdb foo vis.c0.log.gz"


def steps_of(page):
    """Each command, with the lines that are shown under it."""
    steps = []
    for language, block in re.findall(r"(?ms)^```(\w*)\n(.*?)^```$", page.read_text()):
        shown = []
        for line in block.splitlines() if language in ("", "sh") else []:
            if NOT_RUN.search(block):
                break
            if found := COMMAND.fullmatch(line):
                steps.append((found[1] or found[2], shown := []))
            elif line.strip() not in ("", "..."):
                shown.append(line)
    return steps


def play(steps, folder, start=None):
    """Yields each step with what it printed. GDB's commands go to the last `cycleprof gdb`."""
    start, pending = start or [CYCLEPROF, *shlex.split(FIRST_GDB)[1:]], []
    for command, shown in [*steps, ("cycleprof --version", [])]:
        if not command.startswith("cycleprof "):
            pending.append((command, shown))
            continue
        if pending:
            replies = converse(start, ["set width 100", *(it for it, _ in pending)], cwd=folder)
            for step, reply in zip(pending, replies[1:]):
                assert reply.err == "" or reply.err.startswith(("Focus: ", "Wrote ")), step[0]
                yield *step, reply.out
        pending = []
        words = shlex.split(re.split(r" \| | && | #", command)[0])[1:]
        if words[0] == "gdb" and "-batch" not in words:
            start, words = [CYCLEPROF, *words], [*words, "-nx", "-batch"]
        done = cycleprof(*words, cwd=folder)
        assert done.returncode == 0, (command, done.stderr)
        yield command, shown, done.stderr + done.stdout


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    """Stands for tests/data. Git dates files as it writes them, and GDB warns of a source that is
    newer than its program, so the source here is an old copy."""
    folder = tmp_path_factory.mktemp("data")
    for name in ("foo", "foo-padded"):
        shutil.copytree(DATA / "onikiri" / name, folder / "onikiri" / name)
    (folder / "programs").mkdir()
    source = shutil.copy(DATA / "programs" / "foo.c", folder / "programs")
    day_before = min(it.stat().st_mtime for it in folder.glob("onikiri/*/foo")) - 86400
    os.utime(source, (day_before, day_before))
    return folder


@pytest.fixture(scope="module")
def files(tmp_path_factory, data):
    """What the examples name: all are runs of foo.c."""
    folder = tmp_path_factory.mktemp("manual")
    plain, padded = (data / "onikiri" / it for it in ("foo", "foo-padded"))
    links = {it: plain / it for it in ("foo", "vis.c0.log.gz", "result.xml")}
    links |= {"foo.c": data / "programs" / "foo.c", "old": plain / "foo", "padded": padded}
    links |= {"new": padded / "foo", "foo-padded": padded / "foo"}
    for name, target in links.items():
        (folder / name).symlink_to(target)
    for name, trace in (("foo", "vis.c0.log.gz"), ("new", "padded/vis.c0.log.xz")):
        cycleprof("index", trace, "--elf", name, "-o", f"{name}.cpx", cwd=folder)
    shutil.copy(folder / "foo.cpx", folder / "old.cpx")
    return folder


ON_HARDWARE = ("samples.md", "counters.md")
ON_TRACES = [name for name, page in PAGES.items() if steps_of(page) and name not in ON_HARDWARE]


@pytest.mark.multiarch
@pytest.mark.parametrize("name", ON_TRACES)
def test_examples_print_what_is_shown(data, files, name):
    folder = data / "onikiri" if name == "tutorial.md" else files
    if "work.cpx" in PAGES[name].read_text():
        sampling.record(sampling.build(files), name="work")
    for command, shown, printed in play(steps_of(PAGES[name]), folder):
        lines = iter(printed.splitlines())
        for line in shown:
            assert line in lines, f"{command} does not print\n{line}\nbut\n{printed}"


def test_the_tutorial_is_among_them():
    assert "tutorial.md" in ON_TRACES and len(steps_of(PAGES["tutorial.md"])) > 5


@needs_recorder
def test_the_first_example_of_the_readme(tmp_path):
    """Its figures go with the compiler and the machine."""
    block = re.search(r"(?ms)^\$ gcc .*?(?=^```)", PAGES["README.md"].read_text())[0]
    compiling, recording, asking, *shown = block.replace("$ ", "").splitlines()
    (tmp_path / "docs").symlink_to(ROOT / "docs")
    assert run(*compiling.split(), cwd=tmp_path).returncode == 0
    cycleprof("record", "--machine", "zen5", *recording.split()[2:], cwd=tmp_path)
    printed = cycleprof(*asking.split()[1:], cwd=tmp_path).stdout
    figures = re.compile(r"\d+,[\d,]+|[\d.]+%")
    lines = iter(figures.sub("N", printed).splitlines())
    assert all(figures.sub("N", it) in lines for it in shown if it != "..."), printed


def test_the_example_of_samples_runs(tmp_path):
    """Its figures differ from run to run."""
    sampling.require_perf()
    sampling.build(tmp_path)
    printed = "".join(it for _, _, it in play(steps_of(PAGES["samples.md"]), tmp_path))
    assert "heavy at work.c:30" in printed and "Variables by faults" in printed


def test_the_example_of_counters_runs(tmp_path):
    if run("perf", "stat", "-e", "page-faults:u", "true").returncode != 0:
        pytest.skip("no event can be counted here")
    source, program = DATA / "live" / "counted.cpp", tmp_path / "counted"
    assert run("g++", "-O2", "-g", "-pthread", source, "-o", program).returncode == 0
    start = [GDB, "-ix", EXTENSION, program]
    ((_, shown, printed), _) = play(steps_of(PAGES["counters.md"]), tmp_path, start)
    assert shown[0] in printed


@pytest.mark.parametrize("name", PAGES)
def test_links_and_options_exist(name):
    text = PAGES[name].read_text()
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = PAGES[name].parent / (file or name)
        assert target.exists(), file
        titles = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", it).lower().replace(" ", "-") for it in titles]
    for command, rest in re.findall(r"cycleprof (index|record|export|report|counters) (.*)", text):
        options = re.findall(r"(?<!\S)--[a-z-]+", re.split(r"`| -- | \| ", rest)[0])
        known = cycleprof(command, "--help").stdout if options else ""
        assert [it for it in options if it not in known] == [], command
