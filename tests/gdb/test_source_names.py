"""Two types of one name link without a word, and then run each other's inline functions."""

import re
from collections import defaultdict

from support.product import ROOT

OPENING = re.compile(r"namespace (?:([\w:]+) )?\{$")
DEFINITION = re.compile(r"(?:class|struct|enum class|enum|union) (\w+)(?: final)?(?: : .*)? \{")


def types_in(path):
    """Those that other files could see. clang-format leaves them, and namespaces, unindented."""
    scopes = []
    for line in path.read_text().splitlines():
        if opened := OPENING.match(line):
            scopes.append(opened[1])
        elif line.startswith("}  // namespace"):
            scopes.pop()
        elif (defined := DEFINITION.match(line)) and None not in scopes:
            yield "::".join([*scopes, defined[1]])


def test_no_two_types_have_one_name():
    files = defaultdict(set)
    for pattern in ("*.h", "*.cpp"):
        for path in (ROOT / "native").rglob(pattern):
            for name in types_in(path):
                files[name].add(str(path.relative_to(ROOT)))
    assert "cycleprof::Machine" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}
