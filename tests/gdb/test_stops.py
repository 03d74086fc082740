"""The prof-* commands at a stop in the replay."""

import pytest

CYCLE = "output $_prof_cycle"


def counts(answer):
    return answer["loads"], answer["stores"]


@pytest.mark.multiarch
def test_history_is_around_now(foo):
    *_, line, text = foo.gdb(
        "break foo.c:42", "ignore 1 70", "run", "prof-line -json", "prof-var data"
    )
    history = line.json["history"]
    assert (line.json["history_skipped"], len(history)) == (65, 10)
    assert (history[5]["position"], history[5]["element"]) == (line.json["now"], "data[6][1]")
    rows = text.out.splitlines()
    assert "data[6][1]" in rows[rows.index("    now") + 1]


@pytest.mark.multiarch
def test_variables_in_scope(case):
    replies = case("heap").gdb(
        "break sum",
        "run",
        "prof-var -json values",
        "continue",
        "prof-var -json values",
        "prof-var -json *values@count",
        "continue",
        "prof-var -json values",
        "prof-var -json values[7]",
        "up",
        "prof-var -json scratch",
    )
    first, second, part, stack, element, local = (replies[at].json for at in (2, 4, 5, 7, 8, 10))
    assert first["address"] == second["address"]
    assert (first["line"], counts(first), second["line"], counts(second)) == (
        29,
        (1000, 1000),
        34,
        (250, 500),
    )
    assert (part["size"], counts(part)) == (2000, (250, 250))
    assert (stack["name"], counts(stack), counts(element)) == (
        "use_stack::scratch",
        (100, 100),
        (1, 1),
    )
    assert local["name"] == stack["name"]


@pytest.mark.multiarch
def test_one_block_among_many(foo):
    *_, node, pointer = foo.gdb(
        "break foo.c:71", "ignore 1 5", "run", "prof-var -json *node", "prof-var -json node"
    )
    assert counts(node.json) == counts(pointer.json) == (2, 2)
    assert (node.json["kind"], node.json["blocks"], node.json["groups"][0]["label"]) == (
        "heap",
        1,
        "value",
    )


def test_vector_is_its_storage(case):
    storage = case("sort-O0").gdb("break sort.cpp:14", "run", "prof-var -json data")[2].json
    assert (storage["type"], storage["line"]) == ("int [24]", 26)


@pytest.mark.multiarch
def test_goto(foo):
    _, by_cycle, line, _, by_entry, _, by_worst, end, past = foo.gdb(
        "prof-goto 8301",
        CYCLE,
        "prof-line -json foo.c:54",
        "prof-goto #3",
        CYCLE,
        "prof-goto -worst foo.c:54",
        CYCLE,
        "prof-goto end",
        "prof-goto 99999",
    )
    assert int(by_cycle.out) == 8301
    assert int(by_entry.out) == line.json["history"][2]["cycle"]
    every = foo.ask("prof-line -limit 0 foo.c:54")["history"]
    assert (
        int(by_worst.out)
        == max(every, key=lambda it: max(it["stall_cycles"], it["caused_cycles"]))["cycle"]
    )
    assert "the end of the trace" in end.out and "past the trace" in past.error


@pytest.mark.multiarch
def test_watchpoint_is_fresh_after_a_jump(foo):
    hit = foo.gdb("watch data[3][5]", "run", "prof-goto start", "continue")[3]
    assert "Old value = 0\nNew value = 305" in hit.out


@pytest.mark.parametrize(
    "name, event, query, keeps",
    [
        ("foo", "miss on particles[2]", "prof-var particles[2]", lambda it: it["missed"]),
        ("foo", "miss at foo.c:71", "prof-line foo.c:71", lambda it: it["missed"]),
        ("foo", "miss on node->next", "prof-var node->next", lambda it: it["missed"]),
        ("foo", "mispredict at foo.c:32", "prof-line foo.c:32", lambda it: it["mispredicted"]),
        ("heap-alpha", "miss", "prof-var -range 0,+0x800000000000", lambda it: it["missed"]),
    ],
)
@pytest.mark.multiarch
def test_prof_break_stops_at_each_in_both_directions(case, name, event, query, keeps):
    run = case(name)
    command, operand = query.split(" ", 1)
    wanted = sum(map(bool, map(keeps, run.ask(f"{command} -limit 0 {operand}")["history"])))
    moves = ["run", *["continue"] * wanted, *["reverse-continue"] * (wanted + 1)]
    stops = [it.out for it in run.gdb(f"prof-break {event}", *moves)[1:]]
    cycles = [it[it.index("[cycle ") :].split()[1].rstrip(";") for it in stops]
    assert (
        wanted > 0
        and [f"Breakpoint 1 ({event})" in it for it in stops] == ([True] * wanted + [False]) * 2
    )
    assert cycles[:wanted] == cycles[-2:wanted:-1]


@pytest.mark.multiarch
def test_prof_break_is_a_breakpoint_like_others(foo):
    _, listed, _, _, stall, _, disabled = foo.gdb(
        "prof-break stall 100",
        "info breakpoints",
        "ignore 1 2",
        "run",
        "output $_prof_stall",
        "disable 1",
        "continue",
    )
    assert "prof_stall_of_100" in listed.out
    assert int(stall.out) >= 100 and "the end of the trace" in disabled.out


@pytest.mark.multiarch
def test_pipe(foo):
    refused, _, _, text, answer = foo.gdb(
        "prof-pipe", "prof-goto 8301", "set width 80", "prof-pipe", "prof-pipe -json"
    )
    assert "not running" in refused.error
    now = next(it for it in answer.json["rows"] if it["is_now"])
    assert (now["cycle"], now["stages"]["fetch"], now["stages"]["execute"]) == (8301, 8250, 8288)
    assert "=> foo.c:42 lw" in text.out and max(map(len, text.out.splitlines())) < 80


@pytest.mark.multiarch
def test_prof_break_condition_is_in_the_scope_of_each_hit(foo):
    _, hit, local, end = foo.gdb(
        "prof-break miss at foo.c:42 if row == 5 && column == 0", "run", "info locals", "continue"
    )
    assert "Breakpoint 1" in hit.out and local.out.startswith("row = 5\ncolumn = 0")
    assert "the end of the trace" in end.out and "Breakpoint 1" not in end.out


@pytest.mark.multiarch
def test_prof_break_and_watchpoint_on_one_instruction_both_stop_in_reverse(foo):
    *_, watched, missed = foo.gdb(
        "prof-goto 7870",
        "prof-break miss at foo.c:42",
        "rwatch data[1][0]",
        "reverse-continue",
        "reverse-continue",
    )
    assert "Value = 100" in watched.out
    assert "Breakpoint 1" in missed.out and "data[1][0]" in missed.out
