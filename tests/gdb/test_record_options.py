"""`cycleprof record`: what it asks of Onikiri, and the programs and options that it refuses."""

import shutil
import xml.etree.ElementTree as xml

import pytest

from support.product import run
from support.recording import AWKWARD, Bench, cc

PICOLIBC = ["riscv64-unknown-elf-gcc", "--specs=picolibc.specs"]
BARE = ["riscv64-unknown-elf-gcc", "-nostdlib", "-Wl,-e,main", "-mabi=lp64d"]


@pytest.fixture
def bench(tmp_path, case):
    return Bench(tmp_path, "onikiri", case("heap"))


def configured(bench, *options, **more):
    done = bench.record(*options, **more)
    assert "configuration" in bench.notes, done.stderr
    return xml.fromstring(bench.notes["configuration"])


def caches(session):
    return {it.attrib.pop("Name"): it.attrib for it in session.iter("Cache")}


def refusal(bench, *options, **more):
    done = bench.record(*options, **more)
    assert done.returncode != 0 and done.stderr.count("\n") == 1
    assert bench.notes == {} and not list(bench.folder.glob("*.cpx*"))
    return done.stderr


@pytest.mark.parametrize(
    "options, wanted",
    [
        ("", {"SimulationInsns": str(10**18)}),
        ("--skip 1.5M --limit 20k", {"SkipInsns": "1500000", "SimulationInsns": "20000"}),
        ("--warm-up 300", {"SkipInsns": "300", "Mode": "SkipByInorder"}),
        ("--skip 1k --warm-up 300", {"SkipInsns": "1300", "Mode": "SkipByInorder"}),
    ],
)
def test_the_extent_of_the_run(bench, options, wanted):
    system = configured(bench, *options.split()).find("Simulator/System")
    assert wanted.items() <= system.attrib.items()


def test_changes_reach_the_right_caches(bench):
    changes = "--set l1d.size=16KiB --set l2.ways=16 --set memory.latency=900 --perfect l1i,branch"
    session = configured(bench, *changes.split(), "--set", "Fetcher/@FetchWidth=8")
    # Onikiri knows them by their order, not by their names.
    assert list(caches(session).items()) == [
        ("cacheL1D", {"IndexBitSize": "6", "NumWays": "4", "OffsetBitSize": "6"}),
        ("cacheL1I", {"Perfect": "1"}),
        ("cacheL2", {"IndexBitSize": "12", "NumWays": "16", "OffsetBitSize": "6"}),
        ("mainMemory", {"Latency": "900"}),
    ]
    assert session.find(".//BPred").get("Perfect") == "1"
    assert int(session.find(".//Retirer").get("NoRetireLimit")) > 2 * 900
    parameter = "/Session/Simulator/Configurations/DefaultConfiguration/Parameter/Fetcher/"
    assert bench.notes["words"][1:] == ["-x", parameter + "@FetchWidth=8"]


def test_a_users_configuration_is_kept_but_for_its_program_and_its_outputs(bench):
    (bench.folder / "machines").mkdir()
    (bench.folder / "machines" / "base.xml").write_text(
        """<Session><Simulator><System SkipInsns="5" SimulationInsns="1k"/>
        <Configurations><DefaultConfiguration><Parameter>
        <Cache Name="cacheL1D" NumWays="2" Latency="9"/>
        </Parameter></DefaultConfiguration></Configurations></Simulator></Session>"""
    )
    (bench.folder / "machines" / "mine.xml").write_text(
        """<Session><Import><File Path="base.xml"/></Import>
        <Simulator><System SimulationInsns="2k"/></Simulator>
        <Emulator><Processes><Process Command="old" StackMegaBytes="64"/></Processes></Emulator>
        <Environment><Dumper><VisualizationDumper EnableGzip="1"/></Dumper></Environment>
        </Session>"""
    )
    session = configured(bench, "--config", "machines/mine.xml", "--set", "l1d.size=4KiB")
    assert session.find("Simulator/System").attrib == {"SkipInsns": "5", "SimulationInsns": "2k"}
    wanted = {"NumWays": "2", "Latency": "9", "IndexBitSize": "5", "OffsetBitSize": "6"}
    assert caches(session)["cacheL1D"] == wanted
    (process,) = session.iter("Process")
    assert process.get("Command").endswith("heap") and process.get("StackMegaBytes") == "64"
    assert session.find(".//VisualizationDumper").get("EnableGzip") == "0"


@pytest.mark.parametrize("name, target", [("heap-rv32", "RISCV32"), ("heap-alpha", "Alpha")])
def test_the_target_follows_from_the_program(tmp_path, case, name, target):
    bench = Bench(tmp_path, "onikiri", case(name))
    assert bench.record().returncode == 0
    assert f'TargetArchitecture="{target}Linux"' in bench.notes["configuration"]


@pytest.mark.parametrize("name", [AWKWARD + "<&>", "back\\slash"])
def test_names_and_arguments_stay_text(bench, name):
    shutil.copy(bench.case.elf, bench.folder / name)
    session = configured(bench, program=[f"./{name}", "\"/><x>&'", "--limit", "$é"])
    assert session.find(".//Process").get("CommandArguments") == "\"/><x>&' --limit $é"
    assert bench.notes["program"] == str(bench.folder / name)
    assert (bench.folder / f"{name}.cpx").exists()


def test_arguments_with_blanks_reach_a_program_of_ours_whole(bench):
    text = '#include <stdio.h>\nint main(int n, char **v) { while (*++v) printf("[%s]", *v); }'
    cc("-x", "c", "-", "-o", bench.folder / "echo", stdin=None, input=text)
    session = configured(bench, program=["./echo", "two words", "", "%41\né"])
    passed = session.find(".//Process").get("CommandArguments").split(" ")
    assert run("qemu-riscv64", bench.folder / "echo", *passed).stdout == "[two words][][%41\né]"


def test_other_programs_cannot_take_them(bench):
    assert "cycleprof cc" in refusal(bench, program=[bench.case.elf, "two words"])


@pytest.mark.parametrize(
    "compiler, cause",
    [
        (["gcc"], "Onikiri records RISC-V"),
        ([*BARE, "-march=rv64gc"], "compressed instructions, the first in main"),
        ([*BARE, "-march=rv64g_zbb"], "extension zbb"),
        ([*BARE, "-march=rv64g", "-Wl,-N"], "data in an executable segment"),
        ([*PICOLIBC, "-march=rv64imafd", "-mabi=lp64d"], "bare-metal"),
        ([*PICOLIBC, "-march=rv64imafd", "-mabi=lp64d", "--oslib=semihost"], "bare-metal"),
    ],
)
def test_a_program_that_onikiri_cannot_run_is_refused(bench, compiler, cause):
    (bench.folder / "main.c").write_text("int count = 1; int main(void) { return ++count; }")
    assert run(*compiler, "main.c", cwd=bench.folder).returncode == 0
    message = refusal(bench, program=["./a.out"])
    assert cause in message and ("cycleprof cc" in message or "-march" in message)


@pytest.mark.parametrize(
    "options, cause",
    [(["-pie"], "dynamically linked"), (["-pie", "--no-dynamic-linker"], "position-independent")],
)
def test_so_is_one_that_needs_a_loader(bench, options, cause):
    (bench.folder / "main.s").write_text(".globl _start\n_start: ecall\n")
    run("riscv64-linux-gnu-as", "-march=rv64g", "main.s", "-o", "main.o", cwd=bench.folder)
    assert run("riscv64-linux-gnu-ld", *options, "main.o", cwd=bench.folder).returncode == 0
    assert cause in refusal(bench, program=["./a.out"])
    bench.record("--no-check", program=["./a.out"])
    assert bench.notes["program"] == str(bench.folder / "a.out")


@pytest.mark.parametrize(
    "options, cause",
    [
        ("--set l1d.size=24KiB", "power of two"),
        ("--set l1d.size=lots", "such as 16KiB"),
        ("--set l3.size=1MiB", "Unknown setting l3.size"),
        ("--set l1d.size", "KEY=VALUE"),
        ("--set system.cpu.fetchWidth=2", "gem5's"),
        ("--perfect tlb", "l1d, l1i, l2, branch"),
        ("--limit 0", "would record nothing"),
        ("--skip=-5", "such as 5000"),
        ("--limit 1.5", "such as 5000"),
        ("--config none.xml", "none.xml: No such file"),
        ("--config /etc/passwd", "not a configuration"),
    ],
)
def test_a_bad_option_is_refused_before_anything_runs(bench, options, cause):
    assert cause in refusal(bench, *options.split())


def test_so_is_what_is_not_a_program(bench):
    assert "no program ./none" in refusal(bench, program=["./none"])
    assert "not an ELF program" in refusal(bench, program=[bench.simulator])
