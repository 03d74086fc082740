"""Heap and stack objects."""

import pytest

from support.cases import names_with


def counts(answer):
    return answer["loads"], answer["stores"]


@pytest.mark.parametrize("name", ["heap", "heap-rv32", "heap-alpha"])
def test_one_address_belongs_to_two_sites_in_turn(case, name):
    first, second, by_name, scratch = case(name).ask(
        "prof-var -alloc heap.c:29",
        "prof-var -alloc heap.c:34",
        "prof-var main::second",
        "prof-var use_stack::scratch",
    )
    assert (first["name"], first["kind"], counts(first)) == ("first", "heap", (1000, 1000))
    assert (second["name"], counts(second), counts(by_name)) == ("second", (250, 500), (250, 500))
    assert first["address"] == second["address"]
    assert (scratch["kind"], counts(scratch)) == ("stack", (100, 100))


def test_list_nodes(foo):
    nodes, links = foo.ask("prof-var -alloc foo.c:60", "prof-var node->next")
    assert (nodes["name"], nodes["blocks"], nodes["size"]) == ("node", 288, 128)
    assert {it["label"]: counts(it) for it in nodes["groups"]} == {
        "value": (288, 288),
        "payload": (0, 0),
        "next": (288, 288),
    }
    assert counts(links) == (288, 288)


def test_wrapper_is_looked_through(case):
    matrix, row, wrapper = case("matvec").ask(
        "prof-var matrix", "prof-var matrix[80]@80", "prof-var -alloc matvec.c:11"
    )
    assert (matrix["line"], matrix["type"], counts(matrix)) == (35, "double [6400]", (12800, 1600))
    assert counts(row) == (160, 20)
    assert wrapper["blocks"] == 3


@pytest.mark.parametrize("name", ["sort-O0", "sort-O2"])
def test_vector_is_named_for_the_users_line(case, name):
    storage, line = case(name).ask("prof-var -alloc sort.cpp:26", "prof-line sort.cpp:16")
    assert (storage["name"], storage["type"], storage["line"]) == ("data", "int [24]", 26)
    assert [it["stores"] for it in line["objects"] if it["kind"] == "heap"] == [276]


@pytest.mark.parametrize("name", ["objects-O0", "objects-O2"])
def test_every_allocator_and_receiver(case, name):
    rows = case(name).ask("prof-top -limit 0 vars")["rows"]
    assert {
        it["name"]: (it["line"], it["size"], *counts(it)) for it in rows if it["kind"] == "heap"
    } == {
        "zeroed": (87, 40, 0, 10),
        "grown": (89, 80, 0, 21),  # One store comes after a realloc that fails.
        "aligned": (92, 24, 0, 12),
        "posix": (95, 104, 0, 13),
        "single": (96, 8, 0, 1),
        "several": (99, 112, 0, 14),
        "wide": (102, 64, 0, 8),
        "through_inline": (104, 120, 0, 15),
        "through_tag": (106, 128, 0, 17),  # With the wrapper's own store.
        "made": (80, 8, 0, 3),  # A function that fills its block in is no wrapper.
        "table.cells": (109, 136, 0, 17),
        "shared_block": (111, 144, 0, 18),
    }


@pytest.mark.parametrize("name", ["objects-O0", "objects-O2"])
def test_stack_through_recursion_and_longjmp(case, name):
    own, element, abandoned, survivor = case(name).ask(
        "prof-var recurse::own",
        "prof-var recurse::own[2]",
        "prof-var leap::abandoned",
        "prof-var survivor",
    )
    assert (counts(own), counts(element)) == ((10, 30), (9, 10))
    assert (counts(abandoned), counts(survivor)) == ((0, 12), (0, 7))


def test_pointer_means_its_block_and_its_address_the_pointer(case):
    block, pointer = case("objects-O2").ask("prof-var shared_block", "prof-var &shared_block")
    assert (block["kind"], block["stores"], pointer["kind"], pointer["stores"]) == (
        "heap",
        18,
        "global",
        1,
    )


def test_allocators_that_the_user_names(case, tmp_path):
    _, first, second, refused, still = case("objects-O0").gdb(
        "set prof allocators pool_take:size=2 pool_give_back:free=1",
        "prof-var -json first",
        "prof-var -json second",
        "set prof allocators nonesuch",
        "prof-var -json second",
        env={"CYCLEPROF_INDEX_DIR": tmp_path},
    )
    assert (first.json["type"], first.json["stores"]) == ("int [5]", 5)
    assert (second.json["type"], second.json["stores"]) == ("long int [6]", 6)
    assert 'no function "nonesuch"' in refused.err
    assert still.json == second.json


@pytest.mark.parametrize("name", [it for it in names_with("expected.json") if it != "foo-skipped"])
def test_nearly_every_access_has_a_name(case, name):
    rows = case(name).ask("prof-top -limit 0 vars")["rows"]
    nameless = sum(sum(counts(it)) for it in rows if it["kind"] in ("region", "unknown"))
    assert nameless < 0.01 * sum(sum(counts(it)) for it in rows)


def test_trace_that_starts_mid_run_says_what_it_cannot_know(case):
    summary, top = case("foo-skipped").ask("prof-summary", "prof-top -limit 0 vars")
    assert "it starts mid-run" in [
        it["note"] for it in summary["capabilities"] if it["basis"] == "unknown"
    ]
    assert top["rows"][0]["name"] == "data"
