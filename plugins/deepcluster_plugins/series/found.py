"""What a reader of series returns."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Found:
    """Series as a file has them: of any lengths, and with NaN for gaps."""

    series: Sequence[np.ndarray] | np.ndarray
    labels: np.ndarray | None = None
    ids: list[str] | None = None
    conventions: dict[str, Any] = field(default_factory=dict)
