import re
import shutil
import sys
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from hearthwatch.services.runtime.fetching import run
from hearthwatch.settings import Settings

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())


def test_what_the_dockerfile_copies_makes_a_wheel_with_every_source_file(tmp_path):
    copied = re.findall(r"^COPY (?!--)(.+) \S+$", (ROOT / "deploy/Dockerfile").read_text(), re.MULTILINE)
    allowed = (ROOT / "deploy/Dockerfile.dockerignore").read_text().split()
    for name in " ".join(copied).split():
        assert f"!{name}" in allowed
        (shutil.copytree if (ROOT / name).is_dir() else shutil.copy)(ROOT / name, tmp_path / name)
    run([sys.executable, "-m", "build", "--wheel", "--no-isolation"], cwd=tmp_path)

    [wheel] = tmp_path.glob("dist/*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == {
        f"{package.replace('.', '/')}/{file.relative_to(tmp_path / folder)}"
        for package, folder in PROJECT["tool"]["setuptools"]["package-dir"].items()
        for file in (tmp_path / folder).rglob("*")
        if file.is_file() and "__pycache__" not in file.parts
    }


def test_every_dependency_is_pinned_to_a_version_that_it_allows():
    pins = dict(re.findall(r"^([\w-]+)==(\S+)", (ROOT / "constraints.txt").read_text(), re.MULTILINE))
    project = PROJECT["project"]
    for group in (project["dependencies"], *project["optional-dependencies"].values()):
        for wanted in map(Requirement, group):
            if wanted.name != "hearthwatch":
                pin = pins.get(canonicalize_name(wanted.name))
                assert pin is not None, f"{wanted} has no pin: run `make pins`"
                assert pin in wanted.specifier


def test_the_manual_lists_every_setting():
    page = (ROOT / "docs/reference/settings.md").read_text()
    assert not [name for name in Settings.__struct_encode_fields__ if f"`{name}`" not in page]
