"""The specialist tools, each with the features that its own users would give it.

`python specialists.py KIND PATH CLASSES` prints each one's clusters as JSON, and
`python specialists.py speed texts|images PATH` the seconds that embedding takes.
It needs sentence-transformers, umap-learn, tslearn, scanpy and igraph.
"""

import json
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.preprocessing import normalize

ENGLISH, MULTILINGUAL = "all-MiniLM-L6-v2", "paraphrase-multilingual-MiniLM-L12-v2"


def k_means(x: np.ndarray, classes: int) -> np.ndarray:
    """Return the best of ten starts."""
    return KMeans(classes, n_init=10, random_state=0).fit_predict(x)


def text(path: str, classes: int) -> dict[str, Any]:
    """Run BERTopic's steps and settings, with k-means as its manual suggests for a known number of topics."""
    from sentence_transformers import SentenceTransformer
    from umap import UMAP

    texts = pd.read_csv(path)["text"].fillna("").tolist()
    model = ENGLISH if np.mean([one.isascii() for one in texts]) > 0.9 else MULTILINGUAL
    vectors = SentenceTransformer(f"sentence-transformers/{model}").encode(texts, normalize_embeddings=True)
    reduced = UMAP(n_components=5, min_dist=0, metric="cosine", random_state=0).fit_transform(vectors)
    return {"MiniLM, UMAP and k-means": k_means(reduced, classes)}


def series(path: str, classes: int) -> dict[str, Any]:
    """Run k-Shape on standardised series."""
    from tslearn.clustering import KShape
    from tslearn.preprocessing import TimeSeriesScalerMeanVariance

    x = TimeSeriesScalerMeanVariance().fit_transform(np.load(path)["x"])
    return {"k-Shape": KShape(classes, random_state=0).fit_predict(x)}


def counts(path: str, classes: int) -> dict[str, Any]:
    """Follow scanpy's tutorial, and search for the resolution at which Leiden finds that many clusters."""
    import scanpy

    cells = scanpy.read_h5ad(path)
    scanpy.pp.normalize_total(cells)
    scanpy.pp.log1p(cells)
    scanpy.pp.highly_variable_genes(cells, n_top_genes=2_000)
    scanpy.pp.pca(cells)
    scanpy.pp.neighbors(cells)
    low, high = 0.0, 4.0
    for _ in range(20):
        middle = (low + high) / 2
        scanpy.tl.leiden(cells, resolution=middle, flavor="igraph", n_iterations=2, directed=False)
        found = cells.obs["leiden"].nunique()
        if found == classes:
            break
        low, high = (middle, high) if found < classes else (low, middle)
    return {"scanpy's Leiden": cells.obs["leiden"].cat.codes}


def dinov2() -> Callable[[np.ndarray], np.ndarray]:
    """Return DINOv2 with its own preprocessing, from the transformers library."""
    import torch
    from transformers import AutoImageProcessor, AutoModel

    prepare, model = (loader.from_pretrained("facebook/dinov2-small") for loader in (AutoImageProcessor, AutoModel))

    @torch.inference_mode()
    def embed(images: np.ndarray) -> np.ndarray:
        batches = (list(images[start : start + 16]) for start in range(0, len(images), 16))
        return np.vstack([model(**prepare(batch, return_tensors="pt")).pooler_output for batch in batches])

    return embed


def photos(path: str, classes: int) -> dict[str, Any]:
    """Run k-means on DINOv2's features."""
    return {"DINOv2 and k-means": k_means(normalize(dinov2()(np.load(path)["x"])), classes)}


def embedding_seconds(what: str, path: str) -> float:
    """Time the embedding of the rows, once the model is loaded and warm."""
    from sentence_transformers import SentenceTransformer

    rows = np.load(path)
    if what == "texts":
        embed, rows = SentenceTransformer(f"sentence-transformers/{ENGLISH}").encode, rows.tolist()
    else:
        embed = dinov2()
    embed(rows[:32])
    started = time.perf_counter()
    embed(rows)
    return time.perf_counter() - started


if __name__ == "__main__":
    job, first, second = sys.argv[1:]
    if job == "speed":
        print(embedding_seconds(first, second))
    else:
        found = {function.__name__: function for function in (text, series, counts, photos)}[job](first, int(second))
        print(json.dumps({name: np.asarray(clusters).tolist() for name, clusters in found.items()}))
