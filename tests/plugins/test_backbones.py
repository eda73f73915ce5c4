"""The pretrained networks, and the default for text."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax

from deepcluster_core.data.kinds import kind_of_rows
from deepcluster_core.toolkit import unit_length
from deepcluster_plugins.backbones import sentences
from helpers import needs_backbones, process, shared

TEXTS = ["Hello", "We ate pasta with cheese.", "", "The tennis final lasted hours. " * 12, "Hello"]


def bert_in_numpy(folder, text):
    """The last layer's outputs for one text, with no packing and no padding."""
    weights, config = load_file(folder / "model.safetensors"), json.loads((folder / "config.json").read_text())
    ids = sentences.tokenizer_of(folder).encode(text, padding=None, truncation=None).ids

    def dense(x, name):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    words, places, types = (weights[f"embeddings.{n}_embeddings.weight"] for n in ("word", "position", "token_type"))
    x = norm(words[ids] + places[: len(ids)] + types[0], "embeddings")
    for layer in (f"encoder.layer.{depth}" for depth in range(config["num_hidden_layers"])):
        roles = [dense(x, f"{layer}.attention.self.{role}") for role in ("query", "key", "value")]
        heads = zip(*(np.split(role, config["num_attention_heads"], axis=1) for role in roles), strict=True)
        mixed = np.hstack([softmax(q @ k.T / q.shape[1] ** 0.5, axis=1) @ v for q, k, v in heads])
        x = norm(x + dense(mixed, f"{layer}.attention.output.dense"), f"{layer}.attention.output")
        hidden = dense(x, f"{layer}.intermediate.dense")
        x = norm(x + dense(hidden * (1 + erf(hidden / 2**0.5)) / 2, f"{layer}.output.dense"), f"{layer}.output")
    return x


@pytest.mark.usefixtures("exact_products")
@pytest.mark.parametrize("pooling", ["mean", "first"])
def test_packed_texts_get_the_embeddings_that_each_would_get_alone(backbones, pooling):
    outputs = [bert_in_numpy(backbones, text) for text in TEXTS]
    expected = unit_length(np.array([own.mean(axis=0) if pooling == "mean" else own[0] for own in outputs]))
    np.testing.assert_allclose(sentences.embed_texts(TEXTS, backbones, 128, 1, pooling), expected, atol=1e-4)


def test_a_long_text_is_not_judged_by_its_first_lines(backbones):
    opening, food, sport = "Dear customer, thank you for writing. " * 20, "We ate pasta. ", "He scored a goal. "
    texts = [opening + food * 100, opening + sport * 100, food, sport]
    vectors = sentences.embed_texts(texts, backbones, 128, 4, "mean")
    assert (vectors[:2] @ vectors[2:].T).argmax(axis=1).tolist() == [0, 1]


@needs_backbones
@pytest.mark.parametrize(
    ("text", "english"),
    [("My card has not arrived yet", True), ("Meine Karte ist noch nicht angekommen", False), ("我的卡还没到", False)],
)
def test_english_is_told_from_other_languages(text, english):
    assert sentences.are_english([text]) == english


def test_without_a_model_fit_goes_by_words_and_repeated_answers_take_no_topic():
    rng = np.random.default_rng(0)
    topics = ["किताब पढ़ाई विद्यालय शिक्षक परीक्षा", "क्रिकेट खिलाड़ी मैदान गेंद बल्ला", "price refund invoice charge bill"]
    texts = [" ".join(rng.choice(topics[row % 3].split(), 5)) for row in range(150)] + ["nothing", "no idea"] * 150
    pd.DataFrame({"answer": texts}).to_csv("t.csv", index=False)
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(Path("empty").resolve())}
    done = process("fit", "t.csv", "--kind=text", "-k3", "--out=run", **offline)
    assert done.returncode == 0 and "words alone" in " ".join(done.stderr.split())
    clusters = pd.read_csv("run/assignments.csv")["cluster"][:150]
    assert clusters.nunique() == 3 and clusters.groupby(clusters.index % 3).nunique().max() == 1
    assert "खिलाड़ी" in Path("run/report.html").read_text(encoding="utf-8")


def test_small_colour_photographs_are_photos_and_coloured_icons_are_not():
    assert kind_of_rows(np.load(shared("suite/images/cifar10.npz"))["x"]) == "photos"
    icons = np.zeros((50, 32, 32, 3))
    icons[:, 8:24, 8:24] = np.random.default_rng(0).random((50, 1, 1, 3))
    assert kind_of_rows(icons) == "images"
