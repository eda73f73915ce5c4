"""Cells that are points in space: times of day on a circle, places on a globe, and vectors."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from deepcluster_core.toolkit import tables

from .plan import Plan
from .spread import limits_of
from .values import new_values, training_values

LATITUDE = re.compile(r"lat(itude)?(?![a-z])|Lat(itude)?(?![a-z])|LAT(ITUDE)?")
LONGITUDE = re.compile(r"(longitude|long|lon|lng)(?![a-z])", re.IGNORECASE)
DAY = 86_400
NOTES = {"time": "a point on the clock, so that midnight joins the ends", "vector": "its numbers, scaled together"}


def pair_places(plans: Sequence[Plan], table: pd.DataFrame) -> None:
    """Make a place of each latitude and longitude. The latitude's plan stands for both."""
    by_name = {plan.name: plan for plan in plans}
    longitudes = {LONGITUDE.sub("", name).lower(): by_name[name] for name in by_name if LONGITUDE.search(name)}
    for plan in plans:
        partner = longitudes.get(LATITUDE.sub("", plan.name).lower()) if LATITUDE.search(plan.name) else None
        if partner and _holds_degrees(plan, table, 90) and _holds_degrees(partner, table, 360):
            plan.treatment = partner.treatment = "place"
            plan.learned["longitude"] = partner.name
            partner.describe(f"with '{plan.name}'")


def fit(plan: Plan, table: pd.DataFrame, plans: Mapping[str, Plan]) -> None:
    """Centre the points, and scale all their coordinates by one factor."""
    if plan.treatment == "vector":
        plan.learned["size"] = tables.vector_size(table[plan.name]) or 1
    points = _points(plan, table, plans, fitting=True)
    gaps = np.isnan(points).any(axis=1)
    known = np.zeros_like(points[:1]) if gaps.all() else points[~gaps]
    centre = np.median(known, axis=0)
    distances = np.linalg.norm(known - centre, axis=1)
    _, reach = limits_of(np.sort(distances))
    tame = known[distances <= reach]
    features = 2 if plan.treatment == "place" else points.shape[1] ** 0.5  # the variance that it counts for
    deviation = np.sqrt(tame.var(axis=0).sum() / features) or 1.0
    plan.learned |= {"centre": centre.tolist(), "reach": reach or 1.0, "deviation": deviation}
    how = NOTES.get(plan.treatment) or f"a point on the globe, with '{plan.learned['longitude']}'"
    plan.describe(how, *[f"{gaps.sum():,} missing"] if gaps.any() else [])


def apply(plan: Plan, table: pd.DataFrame, plans: Mapping[str, Plan]) -> np.ndarray:
    """Return the scaled points. A wild one is pulled back towards the centre."""
    offsets = _points(plan, table, plans) - plan.learned["centre"]
    excess = np.linalg.norm(offsets, axis=1, keepdims=True) / plan.learned["reach"]
    return offsets / excess.clip(1) / plan.learned["deviation"]


def reached(plan: Plan, table: pd.DataFrame, plans: Mapping[str, Plan]) -> np.ndarray:
    """Return each point's distance from the centre. Beyond 1 it is wild."""
    return np.linalg.norm(_points(plan, table, plans) - plan.learned["centre"], axis=1) / plan.learned["reach"]


def _holds_degrees(plan: Plan, table: pd.DataFrame, most: float) -> bool:
    if plan.treatment != "number":
        return False
    values = plan.spelling.values(table[plan.name])
    return bool(np.mean(np.abs(values[~np.isnan(values)]) <= most) > 0.9)


def _points(plan: Plan, table: pd.DataFrame, plans: Mapping[str, Plan], fitting: bool = False) -> np.ndarray:
    if plan.treatment == "vector":
        return tables.vectors(table[plan.name], plan.learned["size"])
    read = training_values if fitting else new_values
    values = read(plan, table[plan.name])
    if plan.treatment == "time":
        is_in_hours = plan.spelling.form == "number"
        angles = 2 * np.pi * values / (24 if is_in_hours else DAY)
        return np.column_stack([np.cos(angles), np.sin(angles)])
    partner = plans[plan.learned["longitude"]]
    degrees = read(partner, table[partner.name])
    north = np.radians(np.where(np.abs(values) <= 90, values, np.nan))
    east = np.radians(np.where(np.abs(degrees) <= 360, degrees, np.nan))
    return np.column_stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)])
