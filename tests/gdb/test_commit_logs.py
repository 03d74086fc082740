"""Logs with a line for each retired instruction."""

import re

import pytest

from support.cases import Case
from support.gem5 import text_of
from support.product import cycleprof, refusal

MAPPING = """core = Ours
isa = riscv32
cycle = ^@{d}
pc = pc {}
encoding = op {}
register = r{d}<-{}
address = at {}
"""


def loads_by_block(case):
    rows = case.ask("prof-top vars -limit 0")["rows"]
    return {it["name"]: it["loads"] for it in rows if it["name"] in ("first", "second")}


def retired(ibex):
    """Cycle, PC, encoding, the results and the address of each instruction."""
    for line in text_of(ibex).splitlines()[1:]:
        _, cycle, pc, encoding, *_ = line.split()
        address = re.search(r"PA:0x(\w+)", line)
        results = re.findall(r"x([1-9]\d*)=0x([0-9a-f]{8})", line)
        yield int(cycle), pc, encoding, results, address and address[1]


@pytest.mark.parametrize("name", ["commits/spike", "commits/ibex"])
def test_the_heap_and_the_replay_work(case, name):
    log = case(name)
    assert loads_by_block(log) == {"first": 1000, "second": 250}
    *_, finished = log.gdb("break malloc", "run", "finish")
    assert "Value returned" in finished.out


def test_cycles_are_measured_only_where_the_log_has_them(case):
    spike, ibex = (case(it).ask("prof-summary") for it in ("commits/spike", "commits/ibex"))
    assert (spike["instructions"], spike["timing"]) == (11_954, "modelled")
    assert (ibex["instructions"], ibex["cycles"], ibex["timing"]) == (11_951, 20_850, "measured")
    assert ibex["load_misses"] is None


def test_the_machine_that_times_a_log_can_be_chosen(case, tmp_path):
    spike, cycles = case("commits/spike"), []
    for machine in ("gem5", "gem5-minor"):
        index = tmp_path / f"{machine}.cpx"
        done = cycleprof(
            "index", spike.trace, "--elf", spike.elf, "--machine", machine, "-o", index
        )
        assert done.returncode == 0, done.stderr
        cycles.append(Case(spike.elf, index).ask("prof-summary")["cycles"])
    assert cycles[0] < cycles[1]
    ibex = case("commits/ibex").trace
    assert "times of its own" in refusal("index", ibex, "--machine", "gem5", "-o", tmp_path / "i")


def test_another_program_is_refused(case):
    log, other = case("commits/spike"), case("heap")
    assert "does not match" in refusal("index", log.trace, "--elf", other.elf)


def test_cva6s_form_gives_what_ibexs_does(case, tmp_path):
    ibex, lines = case("commits/ibex"), []
    for cycle, pc, encoding, results, address in retired(ibex):
        effects = "".join(f" x{number} :{value}" for number, value in results)
        effects += f" VA: {address} PA: {address}" if address else ""
        lines.append(f"{cycle * 20:8}ns {cycle:8} M {pc} 0 {encoding:0>8} op {effects}\n")
    (tmp_path / "log").write_text("".join(lines))
    cva6 = Case(ibex.elf, tmp_path / "log")
    summary = cva6.ask("prof-summary")
    assert (summary["producer"], summary["cycles"]) == ("CVA6's tracer", 20_850)
    assert loads_by_block(cva6) == loads_by_block(ibex)


def test_a_mapping_reads_any_such_log(case, tmp_path):
    ibex, lines = case("commits/ibex"), []
    for cycle, pc, encoding, results, address in retired(ibex):
        lines.append(f"@{cycle} pc {pc} op {encoding}\n")
        lines += [f"  r{number}<-{value}\n" for number, value in results]
        lines += [f"  at {address}\n"] if address else []
    log, mapping, index = (tmp_path / it for it in ("log", "core.map", "log.cpx"))
    log.write_text("".join(lines))
    mapping.write_text(MAPPING)
    done = cycleprof("index", log, "--elf", ibex.elf, "--map", mapping, "-o", index)
    assert done.returncode == 0, done.stderr
    mapped = Case(ibex.elf, index)
    assert mapped.ask("prof-summary")["cycles"] == 20_850
    assert loads_by_block(mapped) == loads_by_block(ibex)


TARMAC = {
    "fast models": """1 clk IT (1) 00008000 d2820001 O EL3h_s : MOV x1,#0x1000
1 clk R X1 0000000000001000
2 clk IT (2) 00008004 f9400020 O EL3h_s : LDR x0,[x1,#0]
2 clk MR8 00001000:000000001000 00000000_00000007
2 clk R X0 0000000000000007
3 clk IT (3) 00008008 f9000420 O EL3h_s : STR x0,[x1,#8]
3 clk MW8 00001008:000000001008 00000000_00000007
""",
    "cores": """1 tic ES  (0000000000008000:d2820001) O el3h_s: MOV x1,#0x1000
      R X1 0000000000001000
2 tic ES  (0000000000008004:f9400020) O el3h_s: LDR x0,[x1,#0]
      LD 0000000000001000 ........ ........ 00000000 00000007    S:0000001000
      R X0 0000000000000007
3 tic ES  (0000000000008008:f9000420) O el3h_s: STR x0,[x1,#8]
      ST 0000000000001000 00000000 00000007 ........ ........    S:0000001000
""",
}


@pytest.mark.parametrize("style", TARMAC)
def test_both_styles_of_tarmac_are_read(tmp_path, style):
    (tmp_path / "log").write_text(TARMAC[style])
    done = cycleprof("export", tmp_path / "log", "--format", "csv", "--table", "accesses")
    assert re.findall(r"0x100[08]\b", done.stdout) == ["0x1000", "0x1008"], done.stderr
