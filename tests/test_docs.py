"""The manual's Python examples run, each page's in order, and its links lead somewhere."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def examples(page):
    return re.findall(
        r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.DOTALL | re.MULTILINE
    )


@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    namespace = {"__name__": "__main__"}
    for example in examples(page):
        exec(compile(example, page.name, "exec"), namespace)


def test_links_lead_somewhere():
    links = [
        (p, t)
        for p in PAGES
        for t in re.findall(r"\]\((?!https?:|#)([^)#]+)", p.read_text(encoding="utf-8"))
    ]
    assert links
    assert [(page.name, to) for page, to in links if not (page.parent / to).exists()] == []
