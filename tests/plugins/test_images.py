from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from deepcluster_core import InputError
from deepcluster_plugins.images import Images
from helpers import Run, cli, table

PIXELS = np.random.default_rng(0).integers(256, size=(8, 8, 3), dtype=np.uint8)


def save(name, pixels=PIXELS, **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(pixels)).save(name, **options)


def read(path="photos", **options):
    return Images(path=path, size=8, **options).load()


def test_a_folder_as_people_keep_it():
    upright = Image.Exif()
    upright[0x0112] = 6
    grey = PIXELS[..., 0]
    save("photos/a/1 cut.jpg", np.kron(PIXELS, np.ones((20, 20, 1), np.uint8)))
    Path("photos/a/1 cut.jpg").write_bytes(Path("photos/a/1 cut.jpg").read_bytes()[:2000])
    save("photos/a/2 png.JPG", format="PNG")
    save("photos/a/3 turned.png", np.rot90(PIXELS), exif=upright)
    save("photos/a/deeper/4 wide.bmp", np.pad(PIXELS, [(0, 0), (5, 5), (0, 0)]))
    save("photos/Été/5 grey.png", grey)
    save("photos/Été/6 deep.png", grey.astype(np.uint16) * 257)
    save("photos/Été/7 clear.png", np.zeros((30, 45, 4), np.uint8))
    save("photos/Été/8 cmyk.tif", Image.fromarray(PIXELS).convert("CMYK"))
    save("photos/loose", format="PNG")
    for junk in ".DS_Store", "a/._2 png.jpg", "LICENSE.txt", "__MACOSX/x.jpg":
        Path("photos", junk).parent.mkdir(exist_ok=True)
        Path("photos", junk).write_text("junk")

    dataset = read()
    three = np.stack([grey] * 3, axis=2)
    expected = {
        "a/2 png.JPG": ("a", PIXELS),
        "a/3 turned.png": ("a", PIXELS),
        "a/deeper/4 wide.bmp": ("a", PIXELS),
        "loose": ("", PIXELS),
        "Été/5 grey.png": ("Été", three),
        "Été/6 deep.png": ("Été", three),
        "Été/7 clear.png": ("Été", np.full_like(PIXELS, 255)),
        "Été/8 cmyk.tif": ("Été", PIXELS),
    }
    assert dataset.ids == list(expected) and dataset.skipped == ["a/1 cut.jpg"]
    assert dataset.labels.tolist() == [label for label, _ in expected.values()]
    np.testing.assert_array_equal(dataset.x, [pixels for _, pixels in expected.values()])


@pytest.mark.parametrize(
    ("files", "labels", "test"),
    [
        (["1", "2"], ["", ""], None),
        (["car/old/1", "train/steam/2"], ["car", "train"], None),
        (["seg_pred/1", "seg_test/cat/2", "seg_train/cat/3"], ["", "cat", "cat"], [False, True, False]),
        (["test/test/cat/1", "train/train/cat/2"], ["cat", "cat"], [True, False]),
        (["Training/cat/1", "valid/cat/2"], ["cat", "cat"], [False, True]),
        (["zip/cat/1", "zip/dog/2"], ["cat", "dog"], None),
        (["test/cat/1", "train/cat/2", "val/dog/3"], ["cat", "cat", "dog"], [True, False, False]),
        (["test/1", "train/cat/2", "train/dog/3"], ["", "cat", "dog"], None),
    ],
)
def test_the_layout_gives_the_classes(files, labels, test):
    for name in files:
        save(f"photos/{name}.png")
    dataset = read()
    assert dataset.labels.tolist() == labels
    assert (None if dataset.test is None else dataset.test.tolist()) == test


def test_a_link_back_up_the_tree_is_not_followed():
    save("photos/a/1.png")
    Path("photos/a/up").symlink_to("..")
    assert read().ids == ["a/1.png"]


def test_a_folder_without_images_is_refused():
    Path("photos").mkdir()
    with pytest.raises(InputError, match="no readable image"):
        read()


def test_the_papers_recipe_learns_from_a_folder_and_assigns_new_photos(tmp_path):
    rng = np.random.default_rng(0)
    for channel, name in enumerate(["red", "green", "blue"]):
        for number in range(20):
            pixels = rng.integers(120, size=(20 + number, 30, 3)) + 130 * np.eye(3)[channel]
            save(f"photos/{name}/{number}.jpg", pixels.astype(np.uint8))
    Path("photos/red/empty.jpg").touch()
    smaller = "--set=data.size=8", "--set=model.encoder.hidden=[64]", "--set=model.encoder.latent=64"
    result = cli("run", "dbn_images", "--data", "photos", *smaller, "--out", "run")
    assert result.stderr.index("Skipping red/empty.jpg") < result.stderr.index("pretrain.layer1")
    assert Run(tmp_path / "run").metrics["skipped"] == ["red/empty.jpg"]
    assert all(line["id"].startswith(line["label"] + "/") for line in Run(tmp_path / "run").assignments)
    assert cli("predict", "run", "photos/green/3.jpg").exit_code == 0
    assert [(line["id"], line["label"]) for line in table("predictions.csv")] == [("3.jpg", "green")]


def test_a_camera_of_ten_bits_keeps_its_greys():
    greys = np.arange(64, dtype=np.uint16).reshape(8, 8) * 16
    save("photos/bright.png", greys)
    save("photos/dark.png", greys // 8)
    bright, dark = read(colour=False).x
    np.testing.assert_allclose([bright, dark], np.array([greys, greys // 8]) * 255.0 / 1023, atol=0.5)
    np.testing.assert_array_equal(Images(path="photos/dark.png").load(read(colour=False).layout).x[0], dark)


def test_a_jpeg_past_pillows_limit_and_one_with_a_mistyped_tag_are_read(monkeypatch):
    tags = Image.Exif()
    tags[0x0112], tags[0x0131] = 6, "editor"
    save("photos/1.jpg", np.kron(PIXELS, np.ones((64, 64, 1), np.uint8)), exif=tags)
    content = Path("photos/1.jpg").read_bytes()
    Path("photos/2.jpg").write_bytes(content.replace(b"\x01\x31\x00\x02", b"\x01\x1a\x00\x02"))
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 10_000)
    plain, mistyped = read().x
    assert Path("photos/2.jpg").read_bytes() != content and (plain == mistyped).all()


def test_a_run_inside_the_folder_is_no_data():
    save("photos/1.png")
    save("photos/runs/first/figures/map.png")
    for name in "recipe.yaml", "history.csv":
        Path("photos/runs/first", name).touch()
    assert read().ids == ["1.png"]
