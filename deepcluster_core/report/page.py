"""From a run's results to the page."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.data.labels import as_text
from deepcluster_core.interfaces.section import Section, colour

MAX_GROUPS = 60
MAX_TABLE_ROWS = 200
MAX_CURVES = 24
MAX_POINTS = 150
MAX_FIGURE_BYTES = 1_500_000
CURVE_WIDTH, CURVE_HEIGHT = 200, 60
NOT_CURVES = {"repeat", "stage", "epoch", "seconds"}


def render(
    title: str,
    metrics: Mapping[str, Any],
    classes: Sequence[Any] | None,
    sections: Sequence[Section],
    figures: Sequence[Path],
    history: Sequence[Mapping[str, Any]],
    recipe: str,
) -> str:
    """Return the HTML. Long lists are cut and pictures have a budget, so its size does not grow with the data."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("deepcluster_core", "report"), autoescape=True, trim_blocks=True)
    environment.filters |= {"colour": colour, "jpeg": _jpeg, "cell": _cell}
    sizes = metrics["sizes"]
    spent = np.cumsum([figure.stat().st_size for figure in figures])
    return environment.get_template("page.html").render(
        title=title,
        metrics=metrics,
        unit="classes" if classes else "clusters",
        names=[as_text(one) for one in classes or ()] or [f"Cluster {number}" for number in range(len(sizes))],
        largest=sorted(np.argsort(sizes, kind="stable")[::-1][:MAX_GROUPS].tolist()),
        sections=sections,
        figures={
            figure.stem: _data_url("png", figure.read_bytes())
            for figure, total in zip(figures, spent, strict=True)
            if total <= MAX_FIGURE_BYTES
        },
        curves=_curves(history)[:MAX_CURVES],
        recipe=recipe,
        max_rows=MAX_TABLE_ROWS,
    )


def _curves(history: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    series: dict[tuple[str, str], list[float]] = {}
    for line in history:
        for name in (
            name for name in line if name not in NOT_CURVES and line.get("repeat") == history[0].get("repeat")
        ):
            series.setdefault((line["stage"], name), []).append(line[name])
    return [
        {"stage": stage, "name": name, "values": values, "points": _points(values)}
        for (stage, name), values in series.items()
    ]


def _points(values: list[float]) -> str:
    along = np.linspace(0, 1, min(MAX_POINTS, max(2, len(values))))
    heights = np.interp(along, np.linspace(0, 1, len(values)), values)
    shares = (heights - heights.min()) / np.ptp(heights) if np.ptp(heights) else np.full_like(heights, 0.5)
    return " ".join(f"{CURVE_WIDTH * x:.1f},{CURVE_HEIGHT * (1 - y):.1f}" for x, y in zip(along, shares, strict=True))


def _cell(value: Any) -> str:
    return "" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value)[:300]


def _jpeg(pixels: np.ndarray) -> str:
    from PIL import Image

    Image.fromarray(pixels).save(file := io.BytesIO(), "JPEG", quality=75)
    return _data_url("jpeg", file.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
