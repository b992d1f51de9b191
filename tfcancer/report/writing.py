"""A folder of reports: a page for each tumour, and an index."""

import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from tfcancer.pages import render
from tfcancer.report import charts
from tfcancer.report.findings import Findings
from tfcancer.storage.staging import staged

# Windows keeps these names for devices, whatever their ending.
RESERVED = re.compile(r"index|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)


def page_names(samples: Sequence[str]) -> list[str]:
    """A sample's own name where that is a safe and distinct file name; else its safe part, with a digest."""
    uses = Counter(sample.lower() for sample in samples)
    names = []
    for sample in samples:
        safe = re.sub(r"[^A-Za-z0-9_.-]+|^[.-]+", "_", sample)[:80]
        if safe != sample or uses[sample.lower()] > 1 or RESERVED.fullmatch(sample):
            safe = f"{safe.replace('.', '_')}-{hashlib.sha256(sample.encode()).hexdigest()[:10]}"
        names.append(f"{safe}.html")
    return names


def write_reports(findings: Sequence[Findings], out: str | Path, overwrite: bool = False) -> None:
    pages = list(zip(page_names([one.sample for one in findings]), findings, strict=True))
    with staged(Path(out), overwrite) as folder:
        folder.mkdir()
        for name, one in pages:
            page = render("tumour.html", tumour=one, model=one.model, charts=charts, indexed=len(pages) > 1)
            (folder / name).write_text(page, "utf-8")
        if len(pages) > 1:
            (folder / "index.html").write_text(render("index.html", pages=pages, model=findings[0].model), "utf-8")
