"""The manual's examples run, and its generated pages are current.

On a page, each `sh` and `python` block runs in turn. A block that opens with `# NAME.py` or `# NAME.yaml` is saved as
that file instead. A `console` block is not run: it installs something, or takes minutes.
"""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from helpers import ROOT, cli, shared

BLOCK = re.compile(r"^```(sh|python|yaml)\n(.*?)^```", re.MULTILINE | re.DOTALL)
PAGES = {
    "README.md": [],
    "docs/python.md": [],
    "docs/refining.md": ["penguins/penguins_raw.csv"],
    "docs/research.md": [],
    "docs/plugins.md": [],
    "docs/recipes.md": [],
    "docs/toolkit.md": [],
    "docs/tutorials/table.md": ["penguins/penguins_raw.csv"],
    "docs/tutorials/text.md": ["bbc_news/corpus.tsv"],
    "docs/tutorials/photos.md": ["flowers4"],
    "docs/tutorials/classify_photos.md": ["flowers4"],
    "docs/tutorials/series.md": ["suite/series/GunPoint_TRAIN.tsv"],
    "docs/tutorials/counts.md": ["suite/cells/kang_pbmc.h5ad"],
    "docs/tutorials/method.md": [],
    "docs/tutorials/plugin.md": [],
}


def test_the_reference_is_current():
    pages = runpy.run_path(str(ROOT / "docs/reference.py"))["pages"]()
    stale = [path.name for path, text in pages.items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run: python docs/reference.py"


def test_every_tutorial_is_run():
    assert {path.relative_to(ROOT).as_posix() for path in ROOT.glob("docs/tutorials/*.md")} <= set(PAGES)


def provide(name):
    """The sets that go through a backbone are thinned."""
    if name == "bbc_news/corpus.tsv":
        return Path("corpus.tsv").write_bytes(b"".join(shared(name).read_bytes().splitlines(keepends=True)[::25]))
    if name != "flowers4":
        return Path(Path(name).name).symlink_to(shared(name))
    for photo in sorted(shared(name).glob("*/*"))[::25]:
        Path("flowers", photo.parent.name).mkdir(parents=True, exist_ok=True)
        Path("flowers", photo.parent.name, photo.name).symlink_to(photo)
    return None


@pytest.mark.manual
@pytest.mark.usefixtures("own_registry")
@pytest.mark.parametrize("page", PAGES)
def test_the_examples_run(page, request):
    if "photos" in page:
        request.getfixturevalue("backbones")
    for name in PAGES[page]:
        provide(name)
    names, blocks = {}, BLOCK.findall((ROOT / page).read_text(encoding="utf-8"))
    assert blocks
    for language, code in blocks:
        if saved := re.match(r"# (\S+\.(py|yaml))\n", code):
            Path(saved[1]).write_text(code)
            assert saved[2] == "yaml" or cli("list", "--plugin", saved[1]).exit_code == 0
        elif language == "python" and list(Path().glob("*.py")):  # they may have been loaded here as plugins
            subprocess.run([sys.executable, "-c", code], check=True)
        elif language == "python":
            exec(code, names)
        elif language == "sh":
            for line in code.replace("\\\n", "").splitlines():
                run_line(line)


def run_line(line):
    if line.startswith("dcluster "):
        done = cli(*shlex.split(line, comments=True)[1:])
        assert done.exit_code == 0, f"{line}\n{done.output}"
    elif ".venv" not in line:  # .ci/run tries the README's installs
        subprocess.run(line, shell=True, check=True)


def test_the_results_are_those_that_the_benchmarks_recorded():
    made = runpy.run_path(str(ROOT / "benchmarks/results.py"))["page"]()
    assert made == (ROOT / "docs/results.md").read_text(encoding="utf-8"), "Run: python benchmarks/results.py"
