"""State as plain data, from which a stage can go on."""

from collections.abc import Callable
from typing import Any

Snapshot = dict[str, Any]
"""Whatever JSON can hold, with arrays among it."""
Offer = Callable[[Callable[[], Snapshot]], None]
"""Called wherever training could go on from. It takes the snapshot only if one is due."""
