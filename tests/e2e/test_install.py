"""The product as pip installs it, away from this checkout."""

import sys

import pytest

from e2e.harness import BY_SCORE, SCORE, Study, score, statuses
from e2e.product import product_copy
from support import TOOLS, commit, git, long, missing

pytestmark = pytest.mark.toolchain

WHEELS = TOOLS / "wheels"  # the build backend, so that no test needs a package index


@pytest.mark.parametrize("source", ["wheel", *long("git")])
def test_an_installed_command_makes_a_lab_that_outlives_it(tmp_path, source):
    if not WHEELS.is_dir():
        missing("the wheels of .ci/install-launch")
    study, product, venv = Study(tmp_path, SCORE), product_copy(tmp_path / "product"), tmp_path / "venv"
    study.env.update(
        PIP_NO_INDEX="1", PIP_FIND_LINKS=str(WHEELS), PIP_DISABLE_PIP_VERSION_CHECK="1", PIP_NO_COMPILE="1"
    )
    study.call([sys.executable, "-m", "venv", "--without-pip", venv])
    pip = [venv / "bin/python", next(WHEELS.glob("pip-*.whl")) / "pip"]
    if source == "wheel":
        study.call([*pip, "wheel", "--wheel-dir", tmp_path / "dist", product])
        (wanted,) = (tmp_path / "dist").iterdir()
    else:
        git(product, "init", "-q")
        commit(product, {})
        wanted = f"git+{product.as_uri()}"
    study.call([*pip, "install", wanted])
    product.rename(tmp_path / "moved")
    (tmp_path / "bin/autoresearch").unlink()
    study.env["PATH"] = f"{tmp_path}/bin:{venv}/bin:/usr/bin:/bin"

    shown = study.call(["autoresearch", "demo"]).text
    assert all(word in shown for word in ("REPLAYED", "keep", "discard", "crash"))
    study.call(["autoresearch", "init", "--yes", *BY_SCORE])

    study.call([*pip, "uninstall", "--yes", "autoresearch"])
    assert not list(venv.rglob("autoresearch*"))
    study.script(score(12)).call(["python", ".lab/runner.py", "--max-iterations", "1"])
    assert statuses(study.rows()) == ["baseline", "keep"]
    assert '"composite"' in study.call(["python", ".lab/eval.py"]).stdout
