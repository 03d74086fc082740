"""What prof-why takes for worth a mention."""

# In percent: the default, and what it is a share of.
THRESHOLDS = {
    "why-cause": (10, "of the cycles that a cause needs for prof-why to search it"),
    "why-finding": (3, "of the cycles that one place needs to be a finding"),
    "why-kind": (50, "of a finding's fills or cycles that a kind needs to explain it"),
    "why-line-use": (50, "of a fetched line's bytes below which its use is sparse"),
}
