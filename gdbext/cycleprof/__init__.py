"""Profiles a cycle-accurate simulator's trace by source line and variable, inside GDB."""
