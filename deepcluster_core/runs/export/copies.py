"""A folder for each cluster, with copies of its files."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from deepcluster_core import files
from deepcluster_core.errors import InputError
from deepcluster_core.runs.export.rows import Clustered

UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"/\\|?*]+')  # on one system or another
FOLDER_LETTERS = 50


def write_copies(clustered: Clustered, out: Path) -> str:
    """Copy the photographs or texts of a run on a folder."""
    root, ids = clustered.path, clustered.dataset.ids
    if root is None or ids is None or not all((root / name).is_file() for name in ids):
        raise InputError(
            f"--out {out}: this run's rows are not files. Give a name that ends in .csv, .xlsx or .parquet."
        )

    names, assigned = clustered.predictor.cluster_map.names, clustered.assignments["cluster"].tolist()
    with files.whole_folder(out) as partial:
        for cluster in sorted(set(assigned)):
            folder = partial / folder_name(cluster, names)
            folder.mkdir()
            members = [name for name, own in zip(ids, assigned, strict=True) if own == cluster]
            for name, copy in zip(members, _file_names(members), strict=True):
                shutil.copy2(root / name, folder / copy)
    return f"copies of {len(ids):,} file(s), in {len(set(assigned)):,} folders,"


def folder_name(cluster: int, names: Sequence[str]) -> str:
    """The number comes first. So the folders sort, no two are alike, and none is called .. or CON."""
    digits = len(str(len(names) - 1))
    name = " ".join(UNSAFE.sub(" ", names[cluster]).split())
    return f"{cluster:0{digits}} {name[:FOLDER_LETTERS]}".rstrip(". ")


def _file_names(ids: Sequence[str]) -> list[str]:
    """A file keeps its name, unless another has it too. Then its subfolders go before it, and if need be a number."""
    uses = Counter(Path(name).name.casefold() for name in ids)
    taken = {name for name, count in uses.items() if count == 1}
    names = []
    for path in map(Path, ids):
        name, number = path.name, 1
        if uses[name.casefold()] > 1:
            name = first = "_".join(path.parts[-3:])
            while name.casefold() in taken:
                number += 1
                name = f"{Path(first).stem} ({number}){path.suffix}"
            taken.add(name.casefold())
        names.append(name)
    return names
