"""Stepping back for editors that speak the Debug Adapter Protocol, which GDB itself lacks."""

from __future__ import annotations

import contextlib
import importlib

from .front_end import interpreter


def _add_requests() -> None:
    server, events, state = (
        importlib.import_module(f"gdb.dap.{it}") for it in ("server", "events", "state")
    )

    def step_back(*, threadId: int, granularity: str = "statement", **_: object) -> None:
        state.set_thread(threadId)
        events.exec_and_expect_stop("reverse-next" + "i" * (granularity == "instruction"))

    def reverse_continue(*, threadId: int, **_: object) -> None:
        state.set_thread(threadId)
        events.exec_and_expect_stop("reverse-continue")

    # GDB checks a request's arguments against these, and cannot read them as text.
    step_back.__annotations__ = {"threadId": int, "granularity": str}
    reverse_continue.__annotations__ = {"threadId": int}
    server.request("stepBack", response=False)(step_back)
    server.request("reverseContinue", response=False)(reverse_continue)
    server.capability("supportsStepBack")(step_back)


def install() -> None:
    """These are GDB's internals. One with others, or with these requests, is left as it is."""
    if interpreter() == b"dap":
        with contextlib.suppress(ImportError, AttributeError, AssertionError, TypeError):
            _add_requests()
