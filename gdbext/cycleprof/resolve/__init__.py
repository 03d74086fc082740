"""From what the user types to a line or a range of bytes, by way of GDB."""
