"""A folder of reports: a page for each tumour, and an index."""

import hashlib
import html
import json
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from pathlib import Path

from pydantic import TypeAdapter

from tfcancer.pages import render
from tfcancer.report.findings import Findings, tumour_page
from tfcancer.storage.staging import staged

# Windows keeps these names for devices, whatever their ending.
RESERVED = re.compile(r"index|(con|prn|aux|nul|com\d|lpt\d)(\..*)?", re.IGNORECASE)
# Every release has titled its pages so. A tumour's page is titled with the sample's name.
TITLE = re.compile(r"<title>(.*?) · tfcancer</title>", re.DOTALL)
INDEX, INDEX_TITLE = "index.html", re.compile(r"[\d,]+ tumours")
HEAD_BYTES = 16_384


def page_names(samples: Sequence[str]) -> list[str]:
    """A sample's own name where that is a safe and distinct file name; else its safe part, with a digest."""
    uses = Counter(sample.lower() for sample in samples)
    return [_page_name(sample, uses[sample.lower()] > 1) for sample in samples]


def as_json(findings: Iterable[Findings]) -> str:
    """The findings, as `predict --json` prints them."""
    text = TypeAdapter(list[Findings]).dump_json(list(findings), indent=1).decode()
    # Standard output may not take other characters. The standard library's indenting writer is ten times as slow.
    return (text if text.isascii() else re.sub(r"[^\0-\x7f]+", lambda found: json.dumps(found[0])[1:-1], text)) + "\n"


def write_reports(findings: Sequence[Findings], out: str | Path, overwrite: bool = False) -> None:
    """Write a page for each tumour, and an index if there are several.

    Args:
        findings: What `explain` returned.
        out: The folder.
        overwrite: Whether to write into a folder that is not empty. An earlier report's pages are then removed, so
            that the folder shows one run. Other files stay.
    """
    write_pages(findings, [one.sample for one in findings], Path(out), overwrite)


def write_pages(findings: Iterable[Findings], samples: Sequence[str], out: Path, overwrite: bool) -> None:
    """Like `write_reports`, for findings that are still being made. `samples` are their names, in order."""
    pages = []
    with staged(out, overwrite, is_outdated=_is_report_page) as folder:
        folder.mkdir()
        for name, one in zip(page_names(samples), findings, strict=True):
            (folder / name).write_text(tumour_page(one, indexed=len(samples) > 1), "utf-8")
            pages.append((name, one))
        if len(pages) > 1:
            (folder / INDEX).write_text(render("index.html", pages=pages, model=pages[0][1].model), "utf-8")


def _page_name(sample: str, has_namesake: bool) -> str:
    safe = re.sub(r"[^A-Za-z0-9_.-]+|^[.-]+", "_", sample)[:80]
    if safe != sample or has_namesake or RESERVED.fullmatch(sample):
        safe = f"{safe.replace('.', '_')}-{hashlib.sha256(sample.encode()).hexdigest()[:10]}"
    return f"{safe}.html"


def _is_report_page(path: Path) -> bool:
    """Whether a file is a report's page under the name that it was written with. A renamed copy is the user's."""
    if path.suffix != ".html" or not path.is_file():
        return False
    with path.open("rb") as file:
        found = TITLE.search(file.read(HEAD_BYTES).decode(errors="replace"))
    if not found:
        return False
    title = html.unescape(found[1])
    if path.name == INDEX:
        return bool(INDEX_TITLE.fullmatch(title))
    return path.name in (_page_name(title, has_namesake=False), _page_name(title, has_namesake=True))
