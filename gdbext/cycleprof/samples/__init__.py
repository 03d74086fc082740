"""The commands' answers when perf's samples are open in place of a trace."""
