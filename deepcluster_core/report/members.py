"""The rows that the page can show: those on the map, and each cluster's typical, borderline and strange ones."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from deepcluster_core.data.dataset import Dataset
from deepcluster_core.data.labels import as_text
from deepcluster_core.data.rows import dense, form_of
from deepcluster_core.interfaces.evaluator import Outcome
from deepcluster_core.report.pictures import thumbnails
from deepcluster_core.toolkit.members import as_pixels, pictures_of, ranked_members
from deepcluster_core.toolkit.tables import number_matrix, shown_as

MOST_POINTS, MOST_LISTED, MOST_PER_LIST = 1_500, 900, 4
THUMBNAIL_BYTES, TEXT_LETTERS = 1_900_000, 350_000  # for them all
MOST_FIELDS, LONGEST_TEXT, LONGEST_FIELD = 14, 400, 48
CURVE_POINTS, GENES = 60, 6
WIDTH, HEIGHT, MARGIN = 640, 520, 14


def explorer_of(outcome: Outcome, places: Mapping[int, tuple[float, float]]) -> dict[str, Any]:
    """Return `members` by their rows, the map's `points`, and for each group its `lists` of rows."""
    result = outcome.result
    groups = np.argsort(-result.sizes, kind="stable")[: min(np.count_nonzero(result.sizes), MOST_LISTED // 3)].tolist()
    lists = {group: _lists(outcome, group, min(MOST_PER_LIST, MOST_LISTED // (3 * len(groups)))) for group in groups}
    mapped = list(places)[:: len(places) // MOST_POINTS + 1]
    rows = np.unique([*mapped, *(row for own in lists.values() for some in own.values() for row in some)])

    ids, members = _dataset(outcome).ids, {}
    for row, preview in zip(rows.tolist(), _previews(outcome, rows), strict=True):
        name = f"Row {row}" if ids is None else _cut(as_text(ids[row]), 2 * LONGEST_FIELD)
        members[row] = {"id": name, "group": int(result.cluster[row]), "sure": round(100 * result.confidence[row])}
        members[row] |= preview
    points = _scaled(np.array([places[row] for row in mapped]).reshape(-1, 2))
    return {"members": members, "lists": lists, "points": list(zip(mapped, points.tolist(), strict=True))}


def _lists(outcome: Outcome, group: int, count: int) -> dict[str, list[int]]:
    typical, unsure = ranked_members(outcome, group)
    strange = typical[::-1]
    if outcome.result.outlier is not None:
        rows = np.concatenate([strange, np.setdiff1d(np.flatnonzero(outcome.assigned == group), strange)])
        strange = rows[np.argsort(-outcome.result.outlier[rows], kind="stable")]

    count, lists = min(count, max(1, len(typical) // 3)), {}
    taken: set[int] = set()
    for title, ranked in ("Typical", typical), ("Strange", strange), ("Borderline", unsure):
        lists[title] = [row for row in ranked[: 3 * count].tolist() if row not in taken][:count]
        taken.update(lists[title])
    return {title: lists[title] for title in ("Typical", "Borderline", "Strange") if lists[title]}


def _previews(outcome: Outcome, rows: np.ndarray) -> list[dict[str, Any]]:
    """Return for each row a `picture`, a `curve` or a `text`, and its `fields`."""
    dataset, pixels = _dataset(outcome), pictures_of(outcome)
    fields = pd.DataFrame(index=range(len(rows)))
    main: list[dict[str, Any]] = [{} for _ in rows]
    letters = min(LONGEST_TEXT, TEXT_LETTERS // len(rows))
    if dataset.kind == "series":
        main = [{"curve": _curve(series)} for series in dataset.x[rows]]
    elif dataset.kind == "counts":
        main = [{"text": _top_genes(dataset, row)} for row in rows]
    elif pixels is not None:
        main = [{"picture": url} for url in thumbnails(as_pixels(pixels, rows), THUMBNAIL_BYTES)]
    elif form_of(dataset.x) == "table":
        fields = dataset.x.iloc[rows, : 3 * MOST_FIELDS].reset_index(drop=True)
        written = [name for name, kind in shown_as(fields, outcome.preprocessing.describe()).items() if kind == "text"]
        if written:
            main = [{"text": _cut(" ".join(map(_cell, cells)), letters)} for cells in fields[written].to_numpy(object)]
        fields = fields.drop(columns=written)
    else:
        first = np.vstack([dense(dataset.x[[row]]).reshape(1, -1)[:, :GENES] for row in rows])
        fields = pd.DataFrame(first).rename(columns=lambda at: (dataset.feature_names or {at: f"column {at}"})[at])

    side = {name: column[rows] for name, column in dataset.side.items() if column.ndim == 1}
    fields = pd.concat([fields.iloc[:, :MOST_FIELDS], pd.DataFrame(side).iloc[:, :MOST_FIELDS]], axis=1)
    names = [_cut(str(name), LONGEST_FIELD // 2) for name in fields]
    lines = (" · ".join(map(_field, names, cells, strict=False)) for cells in fields.to_numpy(object))
    return [own | ({"fields": _cut(line, 2 * letters)} if line else {}) for own, line in zip(main, lines, strict=True)]


def _field(name: str, cell: Any) -> str:
    return f"{name}: {_cut(_cell(cell), LONGEST_FIELD) or '(empty)'}"


def _cell(cell: Any) -> str:
    if np.ndim(cell) == 0 and pd.isna(cell):
        return ""
    return as_text(float(f"{cell:.7g}")) if isinstance(cell, float | np.floating) else as_text(cell)


def _curve(series: np.ndarray) -> list[int]:
    """Return the first channel, from 0 to 99."""
    values = series.reshape(len(series), -1)[:, 0]
    means = np.array([part.mean() for part in np.array_split(values, min(CURVE_POINTS, len(values)))])
    return np.nan_to_num(99 * (means - means.min()) / (np.ptp(means) or 1)).round().astype(int).tolist()


def _top_genes(dataset: Dataset, row: int) -> str:
    x, names = dataset.x, dataset.layout.feature_names or dataset.layout.columns
    counts = (number_matrix(x.iloc[[row]]) if form_of(x) == "table" else dense(x[[row]]))[0]
    top = sorted(np.argpartition(-counts, min(GENES, len(counts) - 1))[:GENES], key=lambda gene: -counts[gene])
    return "Most expressed: " + ", ".join(_cut(names[gene], LONGEST_FIELD) if names else f"gene {gene}" for gene in top)


def _scaled(points: np.ndarray) -> np.ndarray:
    """Fit the points into the map. A far one is drawn at its edge."""
    if not len(points):
        return points
    low, high = np.quantile(points, [0.01, 0.99], axis=0)
    points = points.clip(low - (high - low) / 4, high + (high - low) / 4)
    spans = np.ptp(points, axis=0)
    shares = np.divide(points - points.min(axis=0), spans, out=np.full(points.shape, 0.5), where=spans > 0)
    across, up = (MARGIN + shares * (np.array([WIDTH, HEIGHT]) - 2 * MARGIN)).T
    return np.column_stack([across, HEIGHT - up]).round(1)


def _cut(text: str, letters: int) -> str:
    text = " ".join(text[: 4 * letters].split())
    return text if len(text) <= letters else text[: letters - 1] + "…"


def _dataset(outcome: Outcome) -> Dataset:
    assert outcome.dataset is not None
    return outcome.dataset
