"""The text layer under every reader: quotes, cut files, pipes and limits."""

import csv
import gzip
import io
import os
import struct
import zlib
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from mutation_files import in_braf, outcome, vcf_text

from tfcancer import UserError
from tfcancer.readers import streams
from tfcancer.readers.streams import held, held_pipe, is_pipe
from tfcancer.readers.tables import TextTable, cells, head, lines

MAF = b"chrom\tpos\tref\talt\n"
ROW = b"7\t140453136\tA\tT\n"


def both_ways(text, delimiter):
    """A table's rows, which must be the same from `rows` as from `read`."""
    path = held("t", text.encode())
    table = TextTable(path, head(path), 0, delimiter, cells(head(path)[0], delimiter))
    columns = table.read({name: place for place, name in enumerate(table.header)}).values()
    found = list(table.rows())
    assert [[cell.as_py().strip() for cell in row] for row in zip(*columns, strict=True)] == found
    return found


@settings(max_examples=150)
@given(
    st.lists(
        st.lists(
            st.sampled_from(["", "a", "b c", '5"', '"x"', "a,b;c", "a\tb", "one\ntwo", 'a "b"\nc,\nd']),
            min_size=2,
            max_size=2,
        ),
        max_size=8,
    ),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from([7, 30, 1000]),
    st.booleans(),
)
def test_whatever_a_spreadsheet_writes_is_read_back(notes, delimiter, quoting, ending, block, ended):
    table = [[f"row{number}", *row] for number, row in enumerate(notes)]
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter, quoting=quoting, lineterminator=ending).writerows([["id", "x", "y"], *table])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_BYTES", block)
        assert both_ways(text.getvalue() if ended else text.getvalue().removesuffix(ending), delimiter) == table


@settings(max_examples=100)
@given(
    st.lists(st.lists(st.sampled_from(["a", '"open', 'mid"dle', '"a" b']), min_size=2, max_size=2), max_size=6),
    st.sampled_from("\t,"),
)
def test_a_quote_that_encloses_no_cell_is_text(notes, delimiter):
    table = [[f"row{number}", *row] for number, row in enumerate(notes)]
    assert both_ways("".join(delimiter.join(row) + "\n" for row in [["id", "x", "y"], *table]), delimiter) == table


@pytest.mark.parametrize("delimiter", "\t,")
def test_two_stray_quotes_never_swallow_the_rows_between(delimiter):
    for table in (
        [["1", "a", '"open'], ["2", "b", "c"], ["3", "d", 'shut"']],
        [["1", '"open', "a"], ["2", "b", "c"], ["3", 'shut"', "d"]],
    ):
        assert both_ways("".join(delimiter.join(row) + "\n" for row in [["id", "x", "y"], *table]), delimiter) == table


def test_bytes_that_are_not_utf8_matter_only_where_they_are_read():
    assert outcome(held("m", MAF.replace(b"\n", b"\tnote\n") + ROW.replace(b"\n", b"\tJos\xe9\n"))) == (1, {})
    for data in ("TP53\n".encode("utf-16"), "TP53\n".encode("utf-16-le"), b"Jos\xe9\n"):
        with pytest.raises(UserError, match="not UTF-8"):
            list(lines(held("panel", data)))


def bgzip_block(data):
    packer = zlib.compressobj(wbits=-15)
    body = packer.compress(data) + packer.flush()
    start = b"\x1f\x8b\x08\x04\0\0\0\0\0\xff\x06\0BC\x02\0" + struct.pack("<H", len(body) + 25)
    return start + body + struct.pack("<II", zlib.crc32(data), len(data))


def test_bgzip_cut_between_blocks_is_refused():
    text = vcf_text(in_braf("PASS | .", "PASS | .")).replace(" | ", "\t").encode()
    *start, last = text.splitlines(keepends=True)
    first = bgzip_block(b"".join(start))
    assert outcome(held("whole.vcf.gz", first + bgzip_block(last) + bgzip_block(b""))) == (2, {})
    with pytest.raises(UserError, match="end marker is missing"):
        outcome(held("cut.vcf.gz", first))


@pytest.mark.skipif(not Path("/dev/fd").is_dir(), reason="no process substitution here")
def test_a_pipe_is_read_once_into_memory_up_to_its_limit(monkeypatch):
    def piped(data):
        reader, writer = os.pipe()
        with os.fdopen(writer, "wb") as file:
            file.write(data)
        with os.fdopen(reader):
            path = Path(f"/dev/fd/{reader}")
            assert is_pipe(path)
            return held_pipe(path)

    assert outcome(piped(gzip.compress(MAF + ROW))) == (1, {})
    monkeypatch.setattr(streams, "MOST_PIPED_GB", 1e-8)
    with pytest.raises(UserError, match="the limit for a pipe"):
        piped(MAF + ROW)


def repeated(start, part, times):
    """A gzip that is quick to make, however far it expands."""
    return held("big.gz", gzip.compress(start) + gzip.compress(part, 1) * times)


@pytest.mark.parametrize(
    ("start", "part", "times", "message"),
    [
        (
            MAF.replace(b"\n", b"\tnote\n"),
            ROW.replace(b"\n", b"\t" + b"x" * 5000 + b"\n") * 2000,
            2600,
            r"expands to about 2\d GB",
        ),
        (MAF, ROW * 500_000, 300, "million lines"),
        (MAF + ROW, b"\n" * 10**7, 100, "million lines"),
        (b"sample\tsex\ns\tF\n", b"\n" * 10**7, 100, "million lines"),
        (b"", b"\n" * 10**7, 100, "comments and blanks"),
        (b"", b"## a comment\n" * 10**6, 100, "comments and blanks"),
        (MAF, b"x" * 10**7, 200, "line of more than 16 MB"),
        (MAF + ROW * 30, b"x" * 10**7, 200, "line of more than 16 MB"),
        (b"sample", b"\tx" * 10**6, 1, "500,000 columns"),
    ],
    ids=["size", "rows", "blank rows", "blank samples", "blanks", "comments", "early line", "late line", "columns"],
)
def test_input_past_a_limit_is_refused_from_its_start(start, part, times, message):
    with pytest.raises(UserError, match=message):
        outcome(repeated(start, part, times))
