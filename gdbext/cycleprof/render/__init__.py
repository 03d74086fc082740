"""Results as text for people. Nothing here computes a figure of its own."""
