"""Colours for clusters and groups."""

from stck.pitch import is_ball

# Neighbours differ in lightness as well as in hue, and all carry white text.
PALETTE = (
    "#1f6fb2", "#d9631e", "#1b8a5a", "#b23a6f", "#6b4fa8", "#9a7b0a", "#0f8b9d", "#7a4a2b",
    "#c22f2f", "#4a5a6a", "#5b8f22", "#2b3f8f", "#c264a8", "#0b5d45", "#8a1f3d",
)  # fmt: skip
INK, FAINT, ALARM, NORMAL = "#1c2430", "#9aa3ad", "#c22f2f", "#1f6fb2"
GRASS, LINES = "#f1f6ef", "#b4c2b2"
SETS = ("#2f3e53", "#e0a030")


def cluster_colour(label: int) -> str:
    return FAINT if label < 0 else PALETTE[label % len(PALETTE)]


def group_rank(group: str, groups: tuple[str, ...]) -> int | None:
    """None for the ball; of the others, the team of interest comes first."""
    others = sorted((name for name in groups if not is_ball(name)), key=lambda name: name != "team")
    return None if is_ball(group) else others.index(group)


def group_colours(groups: tuple[str, ...]) -> list[str]:
    ranks = (group_rank(group, groups) for group in groups)
    return [INK if rank is None else cluster_colour(rank) for rank in ranks]
