"""From a run's results to the page."""

import base64
import io
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.interfaces.evaluator import Evaluator, Headline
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
    names: Sequence[str],
    unit: str,
    evaluators: Sequence[Evaluator],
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
        unit=unit,
        names=names,
        headlines=_headlines(evaluators, metrics),
        leading=[evaluator.leading_figure for evaluator in evaluators],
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


def _headlines(evaluators: Sequence[Evaluator], metrics: Mapping[str, Any]) -> list[Headline]:
    """Return one for each score that this run has."""
    by_score: dict[str, Headline] = {}
    for evaluator in evaluators:
        for headline in evaluator.headlines:
            by_score.setdefault(headline.score, headline)
    return [headline for score, headline in by_score.items() if metrics.get(score) is not None]


def _curves(history: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return those of the first repeat."""
    series: dict[tuple[str, str], list[float]] = {}
    for line in history:
        if line.get("repeat") != history[0].get("repeat"):
            continue
        for name, value in line.items():
            if name not in NOT_CURVES:
                series.setdefault((line["stage"], name), []).append(value)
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
    if value is None:
        return ""
    return f"{value:.3f}" if isinstance(value, float) else str(value)[:300]


def _jpeg(pixels: np.ndarray) -> str:
    from PIL import Image

    file = io.BytesIO()
    Image.fromarray(pixels).save(file, "JPEG", quality=75)
    return _data_url("jpeg", file.getvalue())


def _data_url(kind: str, content: bytes) -> str:
    return f"data:image/{kind};base64,{base64.b64encode(content).decode()}"
