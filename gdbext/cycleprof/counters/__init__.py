"""Live counters of the process that GDB runs. `cycleprof-counters` holds them, through PAPI."""
