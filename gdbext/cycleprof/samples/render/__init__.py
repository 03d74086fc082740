"""Answers about samples, as text."""
