"""What is to be done with a column."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from deepcluster_core import State
from deepcluster_core.toolkit.tables import Spelling

MANY = 20  # new rows; among fewer, nothing about a column as a whole is a surprise


@dataclass
class Plan:
    """What to do with one column. It is saved as JSON."""

    name: str
    treatment: str
    description: str = ""
    weight: float = 1.0
    usual: dict[str, Any] = field(default_factory=dict)
    """What the training cells were like, to notice when new ones are not."""
    learned: dict[str, Any] = field(default_factory=dict)
    spelling: Spelling = field(default_factory=Spelling)
    missing: list[float | str] | None = None
    """The cells that the user has declared missing."""

    def describe(self, *notes: str) -> None:
        """Word the description."""
        self.description = f"{self.treatment}: {', '.join([*self.spelling.notes(), *notes])}"


def saved_plans(plans: list[Plan]) -> State:
    """Return the plans as a part of the state."""
    plain = [vars(plan) | {"spelling": vars(plan.spelling)} for plan in plans]
    return {"plans": np.frombuffer(json.dumps(plain).encode(), np.uint8)}


def plans_of(state: State) -> list[Plan]:
    """Return the saved plans."""
    earlier = json.loads(state["spelling"].tobytes()) if "spelling" in state else {}
    return [
        Plan(
            saved["name"],
            saved["treatment"],
            saved["description"],
            saved["weight"],
            saved["usual"],
            saved["learned"],
            Spelling(**saved["spelling"]) if "spelling" in saved else _earlier_spelling(saved, earlier),
            saved.get("missing"),
        )
        for saved in json.loads(state["plans"].tobytes())
    ]


def _earlier_spelling(saved: dict[str, Any], conventions: dict[str, Any]) -> Spelling:
    """Version 0.1.0 kept the spellings apart from the plans."""
    decimal, day_first = (conventions[key].get(saved["name"]) for key in ("decimal", "day_first"))
    form = "date" if saved["treatment"] == "date" else "number"
    return Spelling(form, decimal or "point", day_first=day_first is not False)
