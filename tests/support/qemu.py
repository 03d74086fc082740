"""A live RISC-V process for GDB to attach to."""

import contextlib
import subprocess
import time


@contextlib.contextmanager
def qemu_for(elf, folder):
    """Yields the GDB command that connects to it."""
    socket = folder / "qemu.socket"
    with subprocess.Popen(["qemu-riscv64", "-g", socket, elf], stderr=subprocess.DEVNULL) as qemu:
        deadline = time.monotonic() + 30
        while not socket.exists() and time.monotonic() < deadline:
            time.sleep(0.01)
        try:
            yield f"target remote {socket}"
        finally:
            qemu.kill()
