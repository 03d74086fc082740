"""The core's table of figures and causes, which is in native/query/figures.cpp."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any

from . import _native
from .results import Figure

ALL: list[Figure] = json.loads(_native.figures())


def of_code(view: str) -> list[Figure]:
    """Those that `view` shows, apart from the causes."""
    return [it for it in ALL if it["of_code"] and view in it["views"] and not it["group"]]


def of_objects(view: str) -> list[Figure]:
    """Those that `view` shows, cycles first."""
    shown = [it for it in ALL if it["of_objects"] and view in it["views"] and not it["group"]]
    return sorted(shown, key=lambda it: not it["in_cycles"])


def find(key: str) -> Figure | None:
    """A figure or a cause of code."""
    return next((it for it in ALL if it["of_code"] and it["key"] == key), None)


def label(key: str) -> str:
    figure = find(key)
    return figure["label"] if figure else key.replace("_", " ")


def value(cost: Mapping[str, Any], figure: Figure) -> float | None:
    found: float | None = (cost[figure["group"]] if figure["group"] else cost)[figure["key"]]
    return found
