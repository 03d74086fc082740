"""Takes the pictures beside this file, of the built product on the trace of foo.c."""

import html
import io
import os
import pty
import re
import tempfile
from pathlib import Path

from PIL import Image

from support.browser import Browser
from support.cases import DATA, find_case
from support.product import CYCLEPROF, cycleprof

COMMANDS = ("prof-top -limit 4", "prof-why -limit 1")
COLOURS = {"1": "#fff", "2": "#8d98a8", "31": "#f0752a", "32": "#7fd18b", "36": "#7cc0f4"}
TERMINAL = """<meta charset="utf-8"><body style="margin: 0">
<pre style="margin: 0; padding: 14px 18px; width: max-content; background: #1a1f26; color: #d5dbe4;
font: 14px/1.3 'DejaVu Sans Mono'">{}</pre>"""


def save(png, name):
    picture = Image.open(io.BytesIO(png)).convert("RGB").quantize(128, Image.Quantize.MAXCOVERAGE)
    picture.save(Path(__file__).with_name(name), optimize=True)


def in_terminal(words):
    """What a command writes to a terminal."""
    pid, terminal = pty.fork()
    if pid == 0:
        os.execve(words[0], words, {**os.environ, "TERM": "xterm", "LC_ALL": "C.UTF-8"})
    text = b""
    try:
        while part := os.read(terminal, 4096):
            text += part
    except OSError:  # Linux's way of saying that the other end is closed.
        pass
    assert os.waitpid(pid, 0)[1] == 0, text
    return text.decode().replace("\r\n", "\n")


def draw_commands(browser, case, page):
    words = [CYCLEPROF, "gdb", case.elf, case.trace, "-nx", "-batch", "-d", DATA / "programs"]
    words += ["-ex", "set style enabled on", "-ex", "set width 100"]
    for command in COMMANDS:
        words += ["-ex", f"echo \\n(gdb) {command}\\n", "-ex", command]
    text = in_terminal(words).replace("\x1b[m", "")
    text = html.escape(text[text.index("(gdb)") :].rstrip())
    text = re.sub(r"(?m)^\(gdb\) (.*)", "\x1b[2m(gdb)\x1b[0m \x1b[1m\\1\x1b[0m", text)
    coloured = re.sub(
        r"\x1b\[(\d+)m(.*?)\x1b\[0m",
        lambda it: f'<span style="color: {COLOURS[it[1]]}">{it[2]}</span>',
        text,
    )
    page.write_text(TERMINAL.format(coloured))
    browser.open(page)
    save(browser.all("pre")[0].screenshot_as_png, "gdb.png")


def draw_report(browser, case, page):
    cycleprof("report", case.elf, case.trace, "-d", DATA / "programs", "-o", page, check=True)
    browser.prefer("light")
    browser.driver.execute_cdp_cmd("Emulation.setScrollbarsHidden", {"hidden": True})
    size = {"width": 1100, "height": 660, "deviceScaleFactor": 1, "mobile": False}
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", size)
    browser.open(page)
    save(browser.driver.get_screenshot_as_png(), "report.png")
    browser.follow("data")
    save(browser.all("section")[0].screenshot_as_png, "accesses.png")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Browser(Path(folder, "profile")) as chromium:
        os.environ["CYCLEPROF_INDEX_DIR"] = folder
        draw_commands(chromium, find_case("foo"), Path(folder, "gdb.html"))
        draw_report(chromium, find_case("foo"), Path(folder, "report.html"))
