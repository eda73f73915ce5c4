import shutil
import subprocess
import sys
import zipfile

from helpers import ROOT

FOLDERS = {
    "deepcluster_core": "deepcluster_core",
    "plugins/deepcluster_plugins": "deepcluster_plugins",
    "recipes": "deepcluster_recipes",
}


def test_the_wheel_holds_every_module_and_recipe(tmp_path):
    expected = set()
    for folder, package in FOLDERS.items():
        copied = shutil.copytree(ROOT / folder, tmp_path / folder)
        files = [file for file in copied.rglob("*") if file.suffix in {".py", ".yaml", ".html", ".css", ".typed"}]
        expected |= {f"{package}/{file.relative_to(copied).as_posix()}" for file in files}
    for name in "pyproject.toml", "README.md", "LICENSE":
        shutil.copy(ROOT / name, tmp_path)
    build = "from setuptools.build_meta import build_wheel; build_wheel('dist')"
    subprocess.run([sys.executable, "-c", build], check=True, capture_output=True)
    with zipfile.ZipFile(next(tmp_path.glob("dist/*.whl"))) as wheel:
        assert expected - set(wheel.namelist()) == set()
