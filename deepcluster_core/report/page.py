"""From a run's results to the page."""

import base64
import hashlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from deepcluster_core.errors import describe
from deepcluster_core.interfaces.evaluator import Evaluator, Headline, Outcome
from deepcluster_core.interfaces.section import Section, colour

log = logging.getLogger("deepcluster")

MAX_BYTES = 4_800_000
MAX_LABELLED = 60  # clusters on the map
MAX_TABLE_ROWS = 200
MAX_CURVES = 24
MAX_POINTS = 150
MAX_FIGURE_BYTES = 900_000
CURVE_WIDTH, CURVE_HEIGHT = 200, 60
NOT_CURVES = {"candidate", "repeat", "stage", "epoch", "seconds"}


def render(
    title: str,
    metrics: Mapping[str, Any],
    outcome: Outcome,
    evaluators: Sequence[Evaluator],
    sections: Sequence[Section],
    figures: Sequence[Path],
    history: Sequence[Mapping[str, Any]],
    recipe: str,
) -> str:
    """Return the HTML. Long lists are cut and pictures have a budget, so its size does not grow with the data."""
    from jinja2 import Environment, PackageLoader

    from deepcluster_core.report.pictures import picture_url

    environment = Environment(loader=PackageLoader("deepcluster_core", "report"), autoescape=True, trim_blocks=True)
    environment.filters |= {"colour": colour, "picture": picture_url, "cell": _cell, "tint": _tint}
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    script = Path(__file__).with_name("page.js").read_text(encoding="utf-8")

    explorer = _explorer(outcome, sections)
    mapped = {evaluator.leading_figure for evaluator in evaluators} if explorer.get("points") else set()
    details = [section.details for section in sections if section.details]
    content = {
        "title": title,
        "metrics": metrics,
        "unit": "clusters" if outcome.split is None else "classes",
        "names": outcome.result.names,
        "headlines": _headlines(evaluators, metrics),
        "explorer": explorer,
        "map_labels": _map_labels(explorer),
        "sections": {about: _shown(sections, about) for about in ("clusters", "choices", "method")},
        "details": details,
        "figures": _within_budget([figure for figure in figures if figure.stem not in mapped]),
        "curves": _curves(history)[:MAX_CURVES],
        "recipe": recipe,
        "max_rows": MAX_TABLE_ROWS,
        "script": script,
        "script_hash": base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    }
    leaner: list[dict[str, Any]] = [
        {},
        {"figures": {}},
        {"max_rows": MAX_TABLE_ROWS // 10, "without_sheets": True},
        {"explorer": {}},
    ]
    for savings in leaner:
        content |= savings
        page = environment.get_template("page.html").render(content)
        if len(page.encode(errors="backslashreplace")) <= MAX_BYTES:
            break
    return page


def _explorer(outcome: Outcome, sections: Sequence[Section]) -> dict[str, Any]:
    from deepcluster_core.report.members import explorer_of

    try:
        return explorer_of(outcome, next((section.places for section in sections if section.places), {}))
    except Exception as error:  # a preview is not worth the training that came before it
        log.warning(f"The report cannot show single rows: {describe(error)}")
        return {}


def _map_labels(explorer: Mapping[str, Any]) -> dict[int, list[float]]:
    """Put each of the largest groups' numbers at its most central point."""
    points: dict[int, list[list[float]]] = {}
    for row, point in explorer.get("points", ()):
        points.setdefault(explorer["members"][row]["group"], []).append(point)
    return {
        group: own[np.square(own - np.median(own, axis=0)).sum(axis=1).argmin()]
        for group, own in points.items()
        if group < MAX_LABELLED
    }


def _shown(sections: Sequence[Section], about: str) -> list[Section]:
    return [one for one in sections if one.about == about and one.title and (one.text or one.table or one.cards)]


def _within_budget(figures: Sequence[Path]) -> dict[str, str]:
    from deepcluster_core.report.pictures import data_url

    spent = np.cumsum([figure.stat().st_size for figure in figures])
    kept = [figure for figure, total in zip(figures, spent, strict=True) if total <= MAX_FIGURE_BYTES]
    return {figure.stem: data_url("png", figure.read_bytes()) for figure in kept}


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


def _tint(shade: float) -> str:
    return f"rgba({'232, 121, 43' if shade > 0 else '59, 111, 212'}, {0.55 * min(1, abs(shade)):.2f})"
