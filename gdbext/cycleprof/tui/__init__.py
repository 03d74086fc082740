"""`layout prof` in GDB's TUI."""
