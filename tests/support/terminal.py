"""A program in a real terminal: a tmux server of the test's own."""

import os
import re
import shlex
import subprocess
import tempfile
import time

_PATIENCE = 6


class Terminal:
    def __init__(self, words, size=(80, 24), locale="C.UTF-8"):
        # A socket's path has room for about a hundred bytes, which pytest's folders can exceed.
        self._folder = tempfile.TemporaryDirectory()
        self._environment = {**os.environ, "LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"}
        command = shlex.join(["exec", "env", f"LC_ALL={locale}", *map(str, words)])
        self._tmux("new-session", "-d", "-x", size[0], "-y", size[1], command)

    def __enter__(self):
        return self

    def __exit__(self, *failure):
        with self._folder:
            self._tmux("kill-server", check=failure[0] is None)

    def _tmux(self, *words, check=True):
        return subprocess.run(
            ["tmux", "-u", "-f", os.devnull, "-S", f"{self._folder.name}/tmux", *map(str, words)],
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
            check=check,
        ).stdout

    def screen(self, *options):
        """With "-e" it has its colours, and with "-S-" what has scrolled away."""
        return self._tmux("capture-pane", "-p", *options)

    def wait_for(self, *patterns, patience=_PATIENCE):
        """Returns the first screen that has them all, and that is no longer being drawn."""
        deadline, before = time.monotonic() + patience, None
        while True:
            screen = self.screen()
            assert "Python Exception" not in screen and "Traceback" not in screen, screen
            if screen == before and all(re.search(it, screen, re.MULTILINE) for it in patterns):
                return screen
            assert time.monotonic() < deadline, f"no {patterns} in\n{screen}"
            before = screen
            time.sleep(0.03)

    def press(self, *keys):
        self._tmux("send-keys", *keys)

    def type(self, text):
        self._tmux("send-keys", "-l", "--", text)

    def enter(self, command, *patterns):
        self.type(command + "\r")
        return self.wait_for(*patterns)

    def resize(self, columns, rows):
        self._tmux("resize-window", "-x", columns, "-y", rows)
