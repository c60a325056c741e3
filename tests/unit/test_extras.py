import subprocess
import sys

import pytest

OPTIONAL = {"plot": "matplotlib", "river": "river", "sklearn": "sklearn"}


def run(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, timeout=60)


def test_using_the_package_loads_no_optional_package():
    code = "import sys, chainreg; chainreg.Regressor().learn_one({'a': 1}, 2); print(*sys.modules)"
    loaded = set(run(code).stdout.split())
    assert "chainreg._core" in loaded
    assert not loaded & {*OPTIONAL.values(), "pandas", "polars", "pyspark", "scipy"}


@pytest.mark.parametrize(("extra", "package"), OPTIONAL.items())
def test_a_missing_extra_is_named_with_its_install_command(extra, package):
    result = run(f"import sys, chainreg; sys.modules[{package!r}] = None; chainreg.{extra}")
    message = result.stderr.splitlines()[-1]
    assert f"needs {package}" in message
    assert "pip install" in message
    assert f"[{extra}]" in message
