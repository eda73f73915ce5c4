"""Each cluster's marker genes."""

from collections.abc import Iterable

import numpy as np
from scipy import sparse

from deepcluster_core import Card, Dataset, Trait, form_of, sample
from deepcluster_core.toolkit import indicator, tables

EXPLANATION = (
    "These genes are expressed most above the other cells, after bringing all cells to one depth. "
    "The figures are the share of the cells in which each is found: in the cluster, and in all."
)
MARKERS, CELLS_PER_GROUP = 8, 300


def cards(dataset: Dataset, assigned: np.ndarray, groups: Iterable[int]) -> list[Card]:
    """Compare a sample of each cluster. Its cells count by the cluster's size."""
    rng, sizes = np.random.default_rng(0), np.bincount(assigned)
    members = [np.flatnonzero(assigned == group) for group in range(len(sizes))]
    rows = np.concatenate([sample(own, CELLS_PER_GROUP, rng) for own in members])
    cells = tables.number_matrix(dataset.x.iloc[rows]) if form_of(dataset.x) == "table" else dataset.x[rows]
    counts = sparse.csr_array(cells, dtype=np.float32)
    depths = counts.sum(axis=1).clip(1e-9)
    logs = (sparse.diags_array(np.median(depths) / depths) @ counts).log1p()

    averaging = sparse.diags_array(1 / np.bincount(assigned[rows]).clip(1)) @ indicator(assigned[rows]).T
    means, found = (averaging @ logs).toarray(), (averaging @ (counts > 0)).toarray()
    names = dataset.layout.feature_names or dataset.layout.columns or [f"gene {at}" for at in range(counts.shape[1])]
    overall = sizes @ found / sizes.sum()
    result = []
    for group in groups:
        others = np.where(np.arange(len(sizes)) == group, 0, sizes)
        lead = means[group] - others @ means / max(1, others.sum())
        traits = [
            Trait(names[gene], f"{found[group, gene]:.0%}", f"{overall[gene]:.0%}", float(np.tanh(lead[gene] / 2)))
            for gene in np.argsort(-lead)[:MARKERS]
            if lead[gene] > 0
        ]
        result.append(Card(group, traits=traits))
    return result


def suit(dataset: Dataset) -> bool:
    """Scaled values have no depth, and no 0 that means "not found"."""
    return dataset.kind == "counts" and (form_of(dataset.x) == "table" or dataset.x.min() >= 0)
