import os
import subprocess
import sys

import pytest

import chainreg

OPTIONAL = {"plot": "matplotlib", "river": "river", "sklearn": "sklearn"}


def run(code, **environment):
    command = [sys.executable, "-c", code]
    return subprocess.run(
        command, env=os.environ | environment, capture_output=True, text=True, timeout=60
    )


def test_using_a_learner_imports_no_other_package():
    result = run(
        "import sys; before = set(sys.modules); import chainreg\n"
        "chainreg.Regressor().progressive([{'a': 1}], [1])\n"
        "new = {name.split('.')[0] for name in set(sys.modules) - before}\n"
        "print(*sorted(n for n in new - sys.stdlib_module_names if 'cython' not in n))"
    )
    assert result.stdout.split() == ["chainreg", "numpy"], result.stderr


def test_the_reference_runs_without_the_compiled_modules():
    result = run(
        "import sys; sys.modules['chainreg._core'] = sys.modules['chainreg._row'] = None\n"
        "from chainreg import reference\n"
        "print(reference.EllipsoidPacking(preset='paper').progressive([0, 0.5], [1, 0]))"
    )
    assert result.stdout == "[0.5 1. ]\n", result.stderr


def test_every_learner_has_a_twin():
    assert set(chainreg.protocol.LEARNERS) <= set(chainreg.reference.__all__)


def test_the_simd_level_can_be_forced():
    code = "import chainreg; print(chainreg.simd_level)"
    assert run(code, CHAINREG_SIMD="baseline").stdout == "baseline\n"
    assert "must be baseline, avx2 or avx512" in run(code, CHAINREG_SIMD="sse9").stderr


@pytest.mark.parametrize(("extra", "package"), OPTIONAL.items())
def test_a_missing_extra_is_named_with_its_install_command(extra, package):
    result = run(f"import sys, chainreg; sys.modules[{package!r}] = None; chainreg.{extra}")
    message = result.stderr.splitlines()[-1]
    assert f"needs {package}" in message
    assert f'pip install ".[{extra}]"' in message
