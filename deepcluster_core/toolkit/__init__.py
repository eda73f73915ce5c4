"""What plugins have in common. Importing it is quick: each function imports the libraries that it needs.

Two modules are not, so import them inside methods: `toolkit.layers` needs Keras, and `toolkit.tables` pandas.
"""

from deepcluster_core.data.features import by_feature_names
from deepcluster_core.data.folders import (
    IMAGE_SUFFIXES,
    PART_SUFFIXES,
    TEXT_SUFFIXES,
    announce_skipped,
    classes_of_files,
    files_by_id,
    holds_cells,
    holds_tables,
    holds_texts,
    table_suffix,
    visible_files,
)
from deepcluster_core.data.images import as_image, border_of, has_a_plain_ground, is_grey_or_rgb, is_image
from deepcluster_core.data.kinds import WIDE
from deepcluster_core.data.series import regular_series, trained_steps
from deepcluster_core.toolkit.axes import fitted_rows, principal_axes
from deepcluster_core.toolkit.cuts import Ties, links_between, normalised_cut
from deepcluster_core.toolkit.density import DensityGraph, separations, stand_apart
from deepcluster_core.toolkit.figures import blank_figure, confusion_figure, plain_label, sheet_figure
from deepcluster_core.toolkit.geometry import centre_and_spread, squared_distances, unit_length
from deepcluster_core.toolkit.members import as_pixels, pictures_of, ranked_members
from deepcluster_core.toolkit.mixtures import Gaussians
from deepcluster_core.toolkit.neighbours import draw_neighbour, link_matrix, nearest
from deepcluster_core.toolkit.panel import PANEL_ROWS, leading_axes, panel_of, range_factors, step_blurs, vote_of
from deepcluster_core.toolkit.partitions import by_kmeans, by_ward, indicator, means_of, renumber
from deepcluster_core.toolkit.portable import PortableLayer
from deepcluster_core.toolkit.scores import best_match, cluster_order, contingency, label_scores, matched_scores
from deepcluster_core.toolkit.starts import START_ROWS, StartedPrior, by_graph, lowest_cut

__all__ = [
    "IMAGE_SUFFIXES", "PANEL_ROWS", "PART_SUFFIXES", "START_ROWS", "TEXT_SUFFIXES", "WIDE", "DensityGraph",
    "Gaussians", "PortableLayer", "StartedPrior", "Ties", "announce_skipped", "as_image", "as_pixels", "best_match",
    "blank_figure", "border_of", "by_feature_names", "by_graph", "by_kmeans", "by_ward", "centre_and_spread",
    "classes_of_files", "cluster_order", "confusion_figure", "contingency", "draw_neighbour", "files_by_id",
    "fitted_rows", "has_a_plain_ground", "holds_cells", "holds_tables", "holds_texts", "indicator", "is_grey_or_rgb",
    "is_image", "label_scores", "leading_axes", "link_matrix", "links_between", "lowest_cut", "matched_scores",
    "means_of", "nearest", "normalised_cut", "panel_of", "pictures_of", "plain_label", "principal_axes",
    "range_factors", "ranked_members", "regular_series", "renumber", "separations", "sheet_figure",
    "squared_distances", "stand_apart", "step_blurs", "table_suffix", "trained_steps", "unit_length", "visible_files",
    "vote_of",
]  # fmt: skip
