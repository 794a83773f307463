"""Makes a private Python that can be moved, with the app and its dependencies installed in it.

It is a real interpreter and not a frozen program, because plugins are code that no build has seen:
they may import any module, and the app runs them, and pip, with `sys.executable`.
"""

import compileall
import hashlib
import os
import shutil
import sys
import tempfile
from importlib.metadata import distributions
from pathlib import Path
from py_compile import PycInvalidationMode

from meanwhile_packaging import backends, notices, wheels
from meanwhile_packaging.project import (
    CACHE,
    PACKAGING,
    SOURCE,
    UV,
    BuildError,
    place,
    remove,
    run,
)
from meanwhile_packaging.systems import LINUX, PYTHON, WINDOWS, System

INSTALLED_AT = "/opt/meanwhile/runtime"
"""Conda writes a prefix into some files. Only root can put anything at this one."""

_NOT_FOR_RUNNING = (
    *("conda-meta", "compiler_compat", "x86_64-conda*", "etc", "libs", "man", "share"),
    *("include/[!p]*", "Tools", "Library/include", "Library/lib/*.lib", "Library/bin/*.exe"),
    *("lib/**/*.a", "lib/cmake", "lib/pkgconfig", "lib/terminfo", "lib/python3.1", "**/*.pyc"),
    *("**/*.pdb", "**/lib2to3/tests", "**/idlelib/idle_test"),
)
_UNUSED_IN_WHEELS = (
    ".lock",
    "piper/hebrew/*.onnx",  # 21 MB that only a Hebrew voice needs, and the catalog has none
    "onnxruntime/capi/libonnxruntime.*",  # for C programs: the Python module has its own copy
    *(f"PySide6/{name}" for name in ("include", "typesystems", "glue", "Qt/metatypes", "*.pyi")),
    *(f"PySide6/{tool}*" for tool in ("assistant", "designer", "linguist", "qmlls", "qmlformat")),
)


def assemble(system: System, folder: Path) -> None:
    """Fills `folder` with runtime/ and licences/."""
    # The files are linked, for speed, so later steps may add and remove but never rewrite one.
    shutil.copytree(_base(system), folder, symlinks=True, copy_function=os.link)
    runtime = folder / "runtime"
    site_packages = runtime / system.site_packages
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        app = Path(scratch) / "app"
        install = ["install", "--no-deps", "--no-cache", "--python", sys.executable]
        run(UV, "pip", *install, "--target", app, SOURCE)
        remove(app, "bin", ".lock", "*.dist-info/direct_url.json", "*.dist-info/uv_*.json")
        place(PACKAGING / "sitecustomize.py", app / "sitecustomize.py")
        _compile(app)
        shutil.copytree(app, site_packages, dirs_exist_ok=True)
    if sys.platform == system.sys_platform:
        run(str(runtime / system.interpreter), "-I", "-B", PACKAGING / "self_test.py")


def conda_create(system: System, prefix: Path, licences: Path, *specs: str) -> None:
    options = ["--yes", "--always-copy", "--no-pyc", "--platform", system.conda_platform]
    options += ["--override-channels", "--channel", "conda-forge"]
    if system is not WINDOWS:
        options += ["--relocate-prefix", INSTALLED_AT]
    without_pip = {"MAMBA_ADD_PIP_AS_PYTHON_DEPENDENCY": "false"}
    run("micromamba", "create", "--prefix", prefix, *options, *specs, env=without_pip)
    notices.collect_from_conda(prefix, licences)


def _base(system: System) -> Path:
    """All but the app itself. It is kept until a dependency or the way to make it changes."""
    pinned = wheels.requirements(system)
    steps = ("runtime", "backends", "notices", "systems")
    recipe = [Path(__file__).with_name(f"{name}.py") for name in steps]
    digest = hashlib.sha256(b"".join([*map(str.encode, pinned), *map(Path.read_bytes, recipe)]))
    base = CACHE / f"{system.conda_platform}-{digest.hexdigest()[:12]}"
    if base.exists():
        return base
    print(f"Making the Python for {system.name}, with {len(pinned)} packages", flush=True)
    remove(CACHE, f"{system.conda_platform}-*")
    draft = base.with_suffix(".draft")
    runtime = draft / "runtime"
    conda_create(system, runtime, draft / "licences", f"python={PYTHON}")
    _trim_python(system, runtime)
    _install_wheels(system, runtime, pinned)
    notices.collect_from_wheels(runtime / system.site_packages, draft / "licences")
    if system is LINUX:
        backends.install(runtime)
        notices.collect_from_back_ends(runtime / backends.FOLDER, draft / "licences")
    _compile(runtime / system.library)
    return draft.rename(base)


def _trim_python(system: System, runtime: Path) -> None:
    if system is not WINDOWS:
        programs = {path.name for path in (runtime / "bin").iterdir()}
        remove(runtime / "bin", *programs - {"python", "python3", f"python{PYTHON}"})
        # Keeps out what the user has installed for a Python of their own.
        (runtime / "pyvenv.cfg").write_text("include-system-site-packages = false\n")
    if system is LINUX:
        remove(runtime, "lib/libpython*")  # the interpreter has it built in
        libraries = [path for path in runtime.glob("lib/**/*.so*") if _is_elf(path)]
        run("strip", "--strip-debug", runtime / system.interpreter, *libraries)
    remove(runtime, *_NOT_FOR_RUNNING)


def _is_elf(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(4) == b"\x7fELF"


def _install_wheels(system: System, runtime: Path, pinned: list[str]) -> None:
    site_packages = runtime / system.site_packages
    wheels.pip(
        system, "install", "--no-deps", "--link-mode=copy", "--target", site_packages, *pinned
    )
    # Entry points name the Python that installed them. Real programs, such as monty, are kept.
    for distribution in distributions(path=[str(site_packages)]):
        for entry in distribution.entry_points:
            remove(site_packages / "bin", entry.name, f"{entry.name}.exe")
    for program in site_packages.glob("bin/*"):
        if not program.read_bytes().startswith(b"#!"):
            place(program, runtime / system.scripts / program.name)
    remove(site_packages, "bin", *_UNUSED_IN_WHEELS)
    if system is LINUX:  # three quarters of it are debugging symbols
        run("strip", "--strip-debug", site_packages / "xllamacpp" / "xllamacpp.abi3.so")
    defer_pyav(site_packages / "faster_whisper" / "audio.py")


def defer_pyav(module: Path) -> None:
    """faster-whisper imports PyAV at once, but needs it only to decode files."""
    text = module.read_text("utf-8")
    eager, first_use = "\nimport av\n", "\n    resampler = av."
    if text.count(eager) != 1 or text.count(first_use) != 1:
        raise BuildError(f"faster-whisper has changed how {module.name} uses PyAV.")
    deferred = f"\n    global av  # Changed for Meanwhile's package.\n    import av\n{first_use}"
    module.write_text(text.replace(eager, "\n").replace(first_use, deferred), "utf-8")


def _compile(folder: Path) -> None:
    """Users cannot write there, and installers do not keep the times of files."""
    mode = PycInvalidationMode.UNCHECKED_HASH
    compileall.compile_dir(folder, quiet=2, workers=0, stripdir=str(folder), invalidation_mode=mode)
