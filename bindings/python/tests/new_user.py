"""Installs the package as a new user would, from git and from its wheel, and runs the examples.

    python new_user.py WHEEL_FOLDER

Each install is in a new environment outside the checkout. The wheel is left in the folder.
"""

import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]


def run(*words, cwd):
    return subprocess.run(words, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


def commit_a_copy(repository):
    """The working tree, and not its last commit, is what is under test."""
    skipped = shutil.ignore_patterns(".*", "target", "node_modules", "__pycache__", "_native*.so")
    shutil.copytree(ROOT, repository, ignore=skipped)
    author = "-c", "user.name=test", "-c", "user.email=test@localhost"
    for words in ("init", "-q"), ("add", "."), (*author, "commit", "-qm", "Test"):
        run("git", *words, cwd=repository)
    return run("git", "rev-parse", "HEAD", cwd=repository).strip()


def install_and_run(folder, requirement):
    venv.create(folder, with_pip=True)
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    run(python, "-m", "pip", "install", "-q", requirement, cwd=folder)
    shutil.copytree(ROOT / "bindings/python/examples", folder / "examples")
    for name in "sun_hours", "lidar", "scan_to_cad":
        print(run(python, f"examples/{name}.py", cwd=folder), end="")
        assert (folder / f"{name}.png").stat().st_size > 10_000
    return python


def main(wheels):
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        # pip keeps the wheel that it builds of a named commit, so one build serves both installs.
        os.environ.pop("PIP_NO_CACHE_DIR", None)
        os.environ.update(PIP_CACHE_DIR=str(folder / "cache"), PIP_DISABLE_PIP_VERSION_CHECK="1")
        commit = commit_a_copy(folder / "boxwood")
        address = f"git+{(folder / 'boxwood').as_uri()}@{commit}#subdirectory=bindings/python"
        python = install_and_run(folder / "from-git", address)

        shutil.rmtree(wheels, ignore_errors=True)
        run(python, "-m", "pip", "wheel", "-q", "--no-deps", "-w", wheels, address, cwd=folder)
        (wheel,) = wheels.iterdir()
        print(f"{wheel.name} has {wheel.stat().st_size} bytes")
        assert "abi3" in wheel.name and wheel.stat().st_size < 10_000_000
        install_and_run(folder / "from-wheel", wheel)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
