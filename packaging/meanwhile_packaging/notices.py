"""Gathers the licences of all that is bundled, from the packages themselves."""

import json
import re
import shutil
from importlib.metadata import Distribution, distributions
from importlib.util import find_spec
from pathlib import Path

from meanwhile_packaging import backends
from meanwhile_packaging.project import PACKAGING, SOURCE, BuildError, place

_NOTICE = re.compile(r"(licen[cs]e|copying|notice|authors)", re.IGNORECASE)
_CODE = (".py", ".pyc", ".pyi", ".json")
_ABOUT = "ABOUT.txt"
_STANDARD_TEXTS = ("Apache-2.0", "GPL-2.0", "GPL-3.0", "LGPL-2.1", "LGPL-3.0", "MIT", "MPL-2.0")


def collect_from_wheels(site_packages: Path, licences: Path) -> None:
    for distribution in distributions(path=[str(site_packages)]):
        folder = licences / f"{distribution.name}-{distribution.version}"
        for file in distribution.files or []:
            path = site_packages / file
            if _NOTICE.search(str(file)) and file.suffix not in _CODE and path.is_file():
                place(path, folder / "-".join(p for p in file.parts if "dist-info" not in p))
        licence = _licence(distribution)
        if not licence and not folder.exists():
            raise BuildError(f"{distribution.name} states no licence, so it cannot be bundled.")
        _describe(folder, licence or "see its folder", _links(distribution))


def collect_from_conda(prefix: Path, licences: Path) -> None:
    for record in prefix.glob("conda-meta/*.json"):
        package = json.loads(record.read_text("utf-8"))
        info = Path(package["extracted_package_dir"]) / "info"
        folder = licences / f"conda-{package['name']}-{package['version']}"
        if (info / "licenses").is_dir():
            shutil.copytree(info / "licenses", folder)
        about = json.loads((info / "about.json").read_text("utf-8"))
        links = [about[key] for key in ("home", "dev_url") if about.get(key)]
        _describe(folder, package["license"], [*links, f"Built by conda-forge as {record.stem}"])


def collect_from_back_ends(installed: Path, licences: Path) -> None:
    folder = licences / "ggml-back-ends"
    place(installed / "LICENSE", folder / "LICENSE")
    source = "By the ggml authors: https://github.com/ggml-org/llama.cpp"
    _describe(folder, "MIT", [source, f"Built for npm as {backends.PACKAGE}"])


def write_index(licences: Path) -> None:
    """Adds README.txt, which lists the folders that are there, and the texts that it refers to."""
    spdx = find_spec("spdx")
    if not (spdx and spdx.origin):
        raise BuildError("The licence texts are missing. Build with packaging/build.")
    for name in _STANDARD_TEXTS:
        place(Path(spdx.origin).parent / "data" / f"{name}.txt", licences / f"{name}.txt")
    place(SOURCE / "LICENSE", licences / "Meanwhile.txt")
    place(PACKAGING / "notices" / "models.txt", licences / "Models.txt")
    parts = sorted(licences.glob(f"*/{_ABOUT}"), key=lambda path: str(path).lower())
    rows = [f"{part.parent.name}: {part.read_text('utf-8').splitlines()[0]}\n" for part in parts]
    preface = (PACKAGING / "notices" / "preface.txt").read_text("utf-8")
    (licences / "README.txt").write_text("".join([preface, "\n", *rows]), "utf-8")


def _licence(distribution: Distribution) -> str:
    fields = distribution.metadata
    classifiers = [c for c in fields.get_all("Classifier", []) if c.startswith("License ::")]
    # Some put the whole text in the field that is meant for a name.
    names = [*fields.get_all("License-Expression", []), *fields.get_all("License", [])]
    names = [name for name in names if "\n" not in name and name != "UNKNOWN"]
    return names[0] if names else ", ".join(c.rpartition(":: ")[2] for c in classifiers)


def _links(distribution: Distribution) -> list[str]:
    fields = ("Author", "Author-email", "Home-page", "Project-URL")
    return [
        f"{name}: {text}" for name in fields for text in distribution.metadata.get_all(name, [])
    ]


def _describe(folder: Path, licence: str, details: list[str]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _ABOUT).write_text("\n".join([licence, *details, ""]), "utf-8")
