"""From counts to features."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from deepcluster_core import InputError, Rows, State, Transform, as_text, chunks, dense, form_of, sample
from deepcluster_core.toolkit import by_feature_names, indicator

from .cells import are_whole

log = logging.getLogger("deepcluster")

FITTED_CELLS = 10_000
LARGEST_LOGARITHM = 20
DISPERSION = 100  # of the noise that every gene has (Lause, Berens and Kobak, 2021)


class LogCounts(Transform):
    """Bring every cell to the median depth, take log(1 + x), and keep the genes that vary most.

    Values that are normalised already are recognised. With a side column 'batch', each batch is moved to the
    mean of all. For the negative binomial error, it makes the side column 'counts'.
    """

    name = "log_counts"
    reads = frozenset({"sparse", "table"})
    reads_side = True
    makes_side = frozenset({"counts"})

    genes: int = Field(default=2_000, ge=1, le=100_000)
    """How many to keep: those whose counts depart most from what each cell's depth alone would give."""

    def fit(self, x: Rows, labels: np.ndarray | None, side: Mapping[str, Rows] = {}) -> State:
        """Choose the genes on a sample of the cells."""
        state: State = {"columns": np.array(list(x.columns), str)} if form_of(x) == "table" else {}
        fitted = sample(np.arange(x.shape[0]), FITTED_CELLS, np.random.default_rng(0))
        values = _matrix(x.iloc[fitted] if form_of(x) == "table" else x[fitted], state)
        if not are_whole(values.data):
            form = "logarithms of normalised counts" if _are_logarithms(values) else "normalised counts"
            log.warning(f"The values are not whole numbers, so they are taken for {form}. Raw counts are better.")
        state["whole"] = np.array(are_whole(values.data))
        state["logarithms"] = np.array(_are_logarithms(values))
        counts = _counts(values, state)
        depths = counts.sum(axis=1)
        if not depths.any():
            raise InputError("Every count is 0.")
        state["depth"] = np.median(depths[depths > 0])
        state["genes"] = np.sort(np.argsort(-_residual_variances(counts), kind="stable")[: self.genes])
        if "batch" in side:
            state |= self._batch_offsets(x, state, side["batch"])
        return state

    def apply(self, x: Rows, state: State, side: Mapping[str, Rows] = {}) -> np.ndarray:
        """Return the logarithms of the chosen genes."""
        values = _matrix(x, state)
        _check_same_form(values, state)
        counts = _counts(values, state)
        factors = state["depth"] / counts.sum(axis=1).clip(1e-9)
        logs = np.log1p(counts[:, state["genes"]].toarray() * factors[:, None])
        return logs - _offsets_of(side.get("batch"), state) if "batches" in state else logs

    def side_column(self, name: str, x: Rows, state: State) -> Rows:
        """Return the raw counts of the chosen genes."""
        values = _matrix(x, state)
        if not are_whole(values.data):
            raise InputError("The negative binomial error needs raw counts, and these values are not whole numbers.")
        return values[:, state["genes"]]

    def _batch_offsets(self, x: Rows, state: State, batch: np.ndarray) -> State:
        names, numbers = np.unique([as_text(value) for value in batch], return_inverse=True)
        if len(names) > len(batch) / 5:
            raise InputError(f"{len(batch):,} cells are in {len(names):,} batches. Name a column of donors or samples.")
        sums = np.zeros((len(names), len(state["genes"])))
        for rows in chunks(x, as_they_are=form_of(x) != "array"):
            sums += indicator(numbers[rows], len(names)).T @ self.apply(x[rows], state)
        return {"batches": names, "offsets": sums / np.bincount(numbers)[:, None] - sums.sum(axis=0) / len(numbers)}


def _matrix(x: Rows, state: State) -> Any:
    from scipy.sparse import csr_array

    if "columns" in state:
        x = by_feature_names(_numbers(x), list(x.columns), state["columns"].tolist())
    if x.ndim != 2:
        raise InputError(f"Counts are a matrix of cells x genes, and these rows have the shape {x.shape[1:]}.")
    values = csr_array(x, dtype=np.float32)
    if values.data.min(initial=0) < 0:
        raise InputError(
            "These values are partly negative, so they are scaled, and no counts. "
            "Give the raw counts, or cluster these as they are: --kind embeddings"
        )
    return values


def _numbers(table: Any) -> np.ndarray:
    from deepcluster_core.toolkit.tables import number_matrix

    values = number_matrix(table)
    if np.isnan(values).any():
        name = table.columns[np.isnan(values).any(axis=0).argmax()]
        raise InputError(
            f"The column '{name}' has text or gaps. If it holds barcodes, add: --id '{name}'. If classes, use --label."
        )
    return values


def _are_logarithms(values: Any) -> bool:
    return not are_whole(values.data) and values.data.max() < LARGEST_LOGARITHM


def _check_same_form(values: Any, state: State) -> None:
    if state["logarithms"] and values.data.max(initial=0) > 2 * LARGEST_LOGARITHM:
        raise InputError("The run was trained on logarithms of counts, and these values are too large to be such.")
    if state["whole"] and _are_logarithms(values):
        raise InputError("The run was trained on raw counts, and these values look like logarithms. Give raw counts.")


def _counts(values: Any, state: State) -> Any:
    return values.expm1() if state["logarithms"] else values


def _residual_variances(counts: Any) -> np.ndarray:
    """Return each gene's mean squared Pearson residual."""
    depths, cells = counts.sum(axis=1), counts.shape[0]
    shares = counts.sum(axis=0) / depths.sum()
    squares = np.zeros(counts.shape[1])
    for rows in chunks(counts):
        expected = np.outer(depths[rows], shares)
        noise = expected + np.square(expected) / DISPERSION + 1e-9
        squares += (np.square(dense(counts[rows]) - expected) / noise).clip(max=cells).sum(axis=0)
    return squares / cells


def _offsets_of(batch: np.ndarray | None, state: State) -> np.ndarray:
    """A cell from a batch that the run has not seen is taken as it is."""
    number_of = {name: number for number, name in enumerate(state["batches"].tolist())}
    numbers = np.array([-1] if batch is None else [number_of.get(as_text(value), -1) for value in batch])
    if (numbers < 0).any():
        log.warning("Cells with no batch, or with one that the run has not seen, are not corrected.")
    return np.where(numbers[:, None] >= 0, state["offsets"][numbers], 0)
