"""The man page and the shells' completion, against what --help says."""

import functools
import re
import shutil

import pytest

from support.product import BUILD, CYCLEPROF, ROOT, cycleprof, plain_gdb, run
from support.terminal import Terminal

COMPLETION = ROOT / "scripts" / "packaging" / "completion"


@functools.cache
def options_by_command():
    listed = cycleprof("--help").stdout.partition("Subcommands:")[2]
    helps = {it: cycleprof(it, "--help").stdout for it in re.findall(r"^  (\w+)", listed, re.M)}
    assert {"gdb", "record", "doctor"} <= set(helps)
    return {
        name: set(",".join(re.findall(r"^  (-\S+)", text, re.M)).split(","))
        for name, text in helps.items()
    }


def complete(line):
    kind, *offers = cycleprof("__complete", *line.split(" ")).stdout.splitlines()
    return {it.split("\t")[0] for it in offers} if kind == "words" else kind


@pytest.fixture(scope="module")
def man_page():
    done = run(
        "man", "--warnings", "-l", BUILD / "share/man/man1/cycleprof.1", env={"MANWIDTH": 80}
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


def test_the_man_page_has_each_command_and_option(man_page):
    parts = re.split(r"^   cycleprof (\w+)$", man_page.partition("COMMANDS IN GDB")[0], flags=re.M)
    sections = dict(zip(parts[1::2], parts[2::2]))
    assert set(sections) == set(options_by_command())
    for name, options in options_by_command().items():
        terms = re.findall(r"^ {7}(?:(-\w), )?(--[\w-]+)", sections[name], re.M)
        assert {it for term in terms for it in term if it} >= options - {"-h", "--help"}
    in_gdb = plain_gdb(None, "complete prof-")[0].out.split()
    assert (
        re.findall(r"^ {7}(prof-\w+)", man_page.partition("COMMANDS IN GDB")[2], re.M) == in_gdb
        and "@" not in man_page
    )


def test_the_man_page_has_each_documented_variable(man_page):
    manual = "".join(it.read_text() for it in (ROOT / "docs").glob("*.md"))
    variables = set(re.findall(r"CYCLEPROF_\w+", manual))
    of_the_tests = {"CYCLEPROF_CORPUS", "CYCLEPROF_BUILD_DIR"}
    code = run("grep", "-rhoE", "CYCLEPROF_[A-Z0-9_]+", ROOT / "native", ROOT / "gdbext").stdout
    assert (
        set(re.findall(r"CYCLEPROF_\w+", man_page)) == variables & set(code.split()) - of_the_tests
    )


def test_each_command_and_option_is_offered():
    assert complete("") == set(options_by_command())
    for name, options in options_by_command().items():
        assert complete(f"{name} -") == options


@pytest.mark.parametrize(
    "line, offered",
    [
        ("re", {"record", "report"}),
        ("--v", {"--version"}),
        ("record --with ", {"model", "onikiri", "gem5", "perf"}),
        ("record --with=g", {"gem5"}),
        ("record --skip ", set()),
        ("record --no-check --lim", {"--limit"}),
        ("record --with perf -- ", "programs"),
        ("record --with perf -- ls --l", "files"),
        ("report -d ", "folders"),
        ("report -o ", "files"),
        ("counters --json --threads ", {"own", "all"}),
        ("gdb --elf other --m", {"--map", "--machine"}),
        ("gdb foo trace --m", "files"),
        ("cc ", "files"),
        ("nonsense ", set()),
    ],
)
def test_what_is_offered(line, offered):
    assert complete(line) == offered


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
def test_tab_in_a_real_shell(shell, tmp_path):
    shutil.copy(COMPLETION / "cycleprof.zsh", tmp_path / "_cycleprof")
    (tmp_path / "my trace.log").touch()
    (tmp_path / "sources").mkdir()
    (tmp_path / "sourcery").touch()
    # With a folder of this name, fish does not set out to index all the man pages.
    (tmp_path / ".local/share/fish/generated_completions").mkdir(parents=True)
    options, setup = {
        "bash": ("--norc", f"source '{COMPLETION}/cycleprof.bash'"),
        "zsh": ("-f", "fpath=(~ $fpath); autoload compinit; compinit -uD"),
        "fish": ("-N", f"set fish_autosuggestion_enabled 0; source '{COMPLETION}/cycleprof.fish'"),
    }[shell]
    environment = (
        "-i",
        f"HOME={tmp_path}",
        f"PATH={CYCLEPROF.parent}:/usr/bin:/bin",
        "TERM=screen",
    )
    with Terminal(["env", "-C", tmp_path, *environment, shell, options], (160, 40)) as terminal:
        terminal.enter(f"{setup}; echo ready", "^ready")
        for typed, completed in (
            ("reco\t--wi\tonik\t-- ./sourcer\t", r"record --with onikiri -- \./sourcer"),
            ("index --set l1d.ways=2 --elf=my\tmy\t", r"--elf=my\\ trace.log my\\ trace.log"),
            ("export --format=callg\t-d sou\t", "--format=callgrind -d sources/"),
            ("counters -- dirnam\t", "-- dirname"),
        ):
            terminal.type(f"cycleprof {typed}")
            terminal.wait_for(completed)
            terminal.press("C-u")
