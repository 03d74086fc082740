"""An editor's session with the replay, through the Debug Adapter Protocol of GDB 14 and later."""

import json
import subprocess

import pytest

from support.product import CYCLEPROF, GDB, run
from support.recorder import build, needs_recorder, record

has_dap = run(GDB, "-nx", "-batch", "-ex", "python import gdb.dap").returncode == 0
pytestmark = [needs_recorder, pytest.mark.skipif(not has_dap, reason="this GDB has no DAP")]


class Editor:
    def __init__(self, adapter):
        self.adapter, self.count = adapter, 0

    def send(self, command, **arguments):
        self.count += 1
        request = {"seq": self.count, "type": "request", "command": command, "arguments": arguments}
        text = json.dumps(request).encode()
        self.adapter.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(text), text))
        self.adapter.stdin.flush()

    def ask(self, command, until=None, **arguments):
        """The body of the response, or of the event `until`."""
        self.send(command, **arguments)
        while True:
            length = int(self.adapter.stdout.readline().split(b":")[1])
            message = json.loads(self.adapter.stdout.read(length + 2))
            assert message.get("success", True), message
            if message.get("event") == until if until else message.get("command") == command:
                return message.get("body")

    def move(self, command):
        self.ask(command, "stopped", threadId=1)
        return self.ask("stackTrace", threadId=1)["stackFrames"][0]["instructionPointerReference"]


def test_an_editor_steps_back_and_asks_for_costs(tmp_path):
    program = build(tmp_path, "recorder/phases.c")
    index = record(tmp_path / "run.cpx", program, 10, 1).index
    words = ["timeout", "120", CYCLEPROF, "gdb", index, "-nx", "-i=dap"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as adapter:
        editor = Editor(adapter)
        assert editor.ask("initialize", adapterID="gdb")["supportsStepBack"]
        editor.ask("setFunctionBreakpoints", breakpoints=[{"name": "kernel"}])
        editor.send("launch", program=str(program))
        editor.ask("configurationDone", "stopped")
        entry = editor.move("continue")
        later = [editor.move("next") for _ in range(2)]
        assert editor.move("stepBack") != later[-1]
        assert editor.move("reverseContinue") == entry
        said = editor.ask("evaluate", expression="prof-func kernel", context="repl")["result"]
        assert "3 calls" in said
