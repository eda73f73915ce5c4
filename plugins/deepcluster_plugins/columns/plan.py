"""What is to be done with a column."""

from dataclasses import dataclass, field
from typing import Any

MANY = 20  # new rows; among fewer, nothing about a column as a whole is a surprise


@dataclass
class Plan:
    """What to do with one column. It is saved as JSON."""

    name: str
    treatment: str
    description: str
    weight: float = 1.0
    usual: dict[str, Any] = field(default_factory=dict)
    """What the training cells were like, to notice when new ones are not."""
    learned: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def read(cls, saved: dict[str, Any]) -> "Plan":
        """Return a plan that a run has saved."""
        return cls(
            saved["name"], saved["treatment"], saved["description"], saved["weight"], saved["usual"], saved["learned"]
        )
