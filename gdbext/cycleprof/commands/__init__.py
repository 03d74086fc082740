"""One module for each GDB command: its options, its help, and the query that it runs."""
