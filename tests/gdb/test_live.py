"""The commands beside a live process, here a PIE that QEMU has moved."""

import pytest

from support.qemu import qemu_for

pytestmark = pytest.mark.multiarch


@pytest.fixture
def stopped_in_add_up(case, tmp_path):
    moved = case("moved")
    with qemu_for(moved.elf, tmp_path) as connect:
        start = (connect, "break moved.c:9", "continue")
        yield lambda *commands: moved.gdb(*start, *commands, "kill")[len(start) : -1]


def test_answers_are_those_with_no_process(case, stopped_in_add_up):
    queries = (
        "prof-line -json moved.c:9",
        "prof-var -json table[3]",
        "prof-var -json add_up::on_stack",
    )
    address, here, pc, *live = stopped_in_add_up(
        "print/x (long) &table", "prof-line -json", "prof-line -json *$pc", *queries
    )
    still = [it.json for it in case("moved").gdb(*queries)]
    assert abs(int(address.out.split()[-1], 16) - int(still[1]["address"], 16)) > 2**32
    assert [it.json for it in live] == still
    assert here.json == pc.json == still[0] and still[0]["executions"] == 32


def test_locals_are_found_by_name_and_never_by_live_address(stopped_in_add_up):
    local, indexed, pointee, register, caller = stopped_in_add_up(
        "prof-var -json on_stack",
        "prof-var -json table[i]",
        "prof-var *extra",
        "prof-var extra",
        "prof-var -json block",
    )
    assert (local.json["name"], local.json["stores"]) == ("add_up::on_stack", 33)
    assert indexed.json["history"][0]["element"] == "table[0]"
    assert "not the trace's" in pointee.error
    assert "only in registers" in register.error
    assert (caller.json["kind"], caller.json["loads"]) == ("heap", 1)


def test_live_process_gets_its_own_settings_back(stopped_in_add_up):
    _, changed, refused = stopped_in_add_up("set var table[0] = 5", "print table[0]", "prof-goto 5")
    assert changed.out.endswith("= 5\n")
    assert "live target" in refused.error
