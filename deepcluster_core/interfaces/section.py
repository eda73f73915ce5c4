"""What an evaluator adds to `report.html`: plain data, which the page escapes and lays out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np

PALETTE = (
    "#3b6fd4", "#e8792b", "#2a9d6f", "#d1435b", "#8a5cd0", "#a4722f", "#d96bb3", "#5f7385", "#a3a521", "#1fa8c4",
    "#8fb0f0", "#f4b27e", "#83d1af", "#ec98a6", "#c0a5ec", "#d1ae7c", "#f0b3dc", "#a9b7c4", "#d3d46e", "#86d6e6",
)  # fmt: skip


def colour(group: int) -> str:
    """Return the colour that a cluster or a class has everywhere in a run."""
    return PALETTE[group % len(PALETTE)]


@dataclass(frozen=True)
class Trait:
    """One way in which a group differs from all the rows."""

    name: str
    """Such as a column's."""
    value: str
    """In the group."""
    overall: str
    """In all the rows."""
    strength: float
    """From -1, far below the rest, to 1, far above."""


@dataclass(frozen=True)
class Card:
    """What sets one cluster or class apart."""

    group: int
    """The number of the cluster or class."""
    traits: Sequence[Trait] = ()
    """Shown as bars."""
    words: Sequence[str] = ()
    """Its most distinctive."""
    quotes: Sequence[str] = ()
    """Typical texts."""
    pictures: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Captions, each with uint8 pixels."""


@dataclass(frozen=True)
class Section:
    """A heading, and whichever of the rest it has. The page leaves out one that has nothing to show."""

    title: str
    """The heading."""
    text: str = ""
    """A paragraph."""
    table: Sequence[Sequence[Any]] = ()
    """Its first row is the header."""
    cards: Sequence[Card] = ()
    """One for each group that it describes."""
    metrics: Mapping[str, Any] = field(default_factory=dict)
    """Entries for `metrics.json`."""
    about: Literal["clusters", "choices", "method"] = "choices"
    """Where it goes: with what the clusters are, with how far to trust them, or at the end with how it was done."""
    shades: Sequence[Sequence[float]] = ()
    """For each cell below the table's header, a tint from -1, far below the rest, to 1, far above."""
    places: Mapping[int, tuple[float, float]] = field(default_factory=dict)
    """Some rows' numbers, each with a point. The page draws them as its map."""
    details: Section | None = None
    """Its technical side, which goes to the end."""

    def table_as_text(self) -> str:
        """Return the table in aligned columns, for the terminal."""
        cells = [[f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row] for row in self.table]
        widths = [max(map(len, column)) for column in zip(*cells, strict=False)]
        return "\n".join("  ".join(map(str.rjust, row, widths, strict=False)).rstrip() for row in cells)
