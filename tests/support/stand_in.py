"""Takes a simulator's place: reads its command line and configuration, and plays a real trace.

$STAND_IN is a JSON object: `case`, the folder of a recorded run; `notes`, a file to which it adds
a line about each call; and optionally `fault`, what goes wrong after a part of the trace.
"""

import json
import os
import shutil
import signal
import stat
import subprocess
import sys
import time
import xml.etree.ElementTree as xml
from pathlib import Path

ORDERS = json.loads(os.environ["STAND_IN"])
CASE, FAULT = Path(ORDERS["case"]), ORDERS.get("fault")
ONIKIRI_ERROR = (
    "\nsrc/Emu.cpp(7):\n  Method: Execute\n  Object: Unknown\n  Message: unknown syscall 5\n"
)


def note(**facts):
    with open(ORDERS["notes"], "a") as notes:
        print(json.dumps(facts), file=notes)


def play(recorded, pipe):
    text = subprocess.run(["zstd", "-dcf", recorded], capture_output=True, check=True).stdout
    if FAULT in ("crash", "error", "hang", "deaf", "lost", "silent"):
        text = text[: len(text) // 2]
    if FAULT == "nothing":
        text = b"Kanata\t0004\n" if text.startswith(b"Kanata") else b""
    with open(pipe, "wb") as trace:
        trace.write(b"not a trace\n" * 22_000 if FAULT == "garbage" else text)


def misbehave():
    if FAULT == "crash":
        print("fatal: a stand-in's last words", flush=True)
        os.kill(os.getpid(), signal.SIGKILL)
    if FAULT in ("hang", "deaf", "garbage"):
        signal.signal(signal.SIGINT, signal.SIG_IGN if FAULT == "deaf" else signal.SIG_DFL)
        child = subprocess.Popen(["nohup", "sleep", "600"])
        note(waiting=[os.getpid(), child.pid])
        time.sleep(600)


def be_the_program(output, errors):
    Path(output).write_text(f"read {sys.stdin.read()!r}\n")
    Path(errors).write_text("the program complains\n")
    print("simulator's chatter", flush=True)


def be_onikiri():
    text = Path(sys.argv[1]).read_text()
    session = xml.fromstring(text)
    result = xml.parse(CASE / "result.xml")
    if session.find(".//VisualizationDumper").get("EnableDump") == "1":
        process = session.find("Emulator/Processes/Process")
        program = Path(process.get("TargetBasePath"), process.get("Command")).resolve()
        is_pipe = stat.S_ISFIFO(os.stat("vis.c0.log").st_mode)
        note(words=sys.argv[1:], configuration=text, program=str(program), is_pipe=is_pipe)
        be_the_program(process.get("STDOUT"), process.get("STDERR"))
        play(next(CASE.glob("vis.c0.log*")), "vis.c0.log")
        misbehave()
    if FAULT == "error":
        result.find("Result/Error/Message").text = ONIKIRI_ERROR
    if FAULT in ("error", "nothing"):
        result.find("Result/System").set("ExecutedCycles", "0")
    if FAULT == "warning":
        print("\nWarning:\nAn access violation occurs.\n\n" * 2)
    if FAULT != "silent":
        result.write(session.find("Environment/OutputXML").get("FileName"))


def be_gem5():
    options = dict(word.split("=", 1) for word in sys.argv[1:] if word.startswith("--"))
    script, plan = Path(sys.argv[-2]), json.loads(Path(sys.argv[-1]).read_text())
    folder = Path(options["--outdir"])
    pipe = folder / options["--debug-file"]
    note(options=options, plan=plan, has_script=script.is_file(), is_pipe=pipe.is_fifo())
    shutil.copy(CASE / "config.ini", folder)
    be_the_program(plan["output"], plan["errors"])
    play(next(CASE.glob("trace.out*")), pipe)
    misbehave()
    shutil.copy(CASE / "stats.txt", folder)
    ending = {"cause": "exiting with last active thread context", "code": ORDERS.get("status", 0)}
    Path(plan["outcome"]).write_text(json.dumps(ending))


(be_onikiri if sys.argv[1].endswith(".xml") else be_gem5)()
