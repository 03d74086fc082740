"""The trace as the process that GDB debugs. `cycleprof serve` is the target; this is GDB's end."""
