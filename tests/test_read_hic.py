import sys

import numpy as np
import pandas as pd
import pytest
from loky import ProcessPoolExecutor

from tfcancer import UserError, read_hic
from tfcancer.genome.chromosomes import LENGTHS, locus

LENGTH = int(LENGTHS["GRCh37"][21])
PIXELS = pd.DataFrame({"bin1_id": [20, 20, 21], "bin2_id": [21, 22, 22], "count": [5, 2, 7]})
HG18_CHAIN = "chain 1 chr21 46944323 + 0 46944323 chr21 48129895 + 1000000 47944323 1\n46944323\n\n"


def write_map(path, resolution):
    """In another process, as the reader does, or hictkpy's busy thread would slow every later test."""

    def write(pixels):
        import hictkpy

        module = hictkpy.cooler if path.suffix == ".cool" else hictkpy.hic
        writer = module.FileWriter(path, {"chr21": LENGTH}, resolution)
        writer.add_pixels(pixels)
        writer.finalize()

    with ProcessPoolExecutor(1) as pool:
        pool.submit(write, PIXELS).result()
    return path


@pytest.mark.parametrize("suffix", ["cool", "hic"])
def test_binary_maps_are_symmetric_on_their_bins(tmp_path, suffix):
    found = read_hic(write_map(tmp_path / f"map.{suffix}", 1_000_000))
    assert found.starts[20] == locus(21, 20_000_001)
    assert found.contacts[20:23, 20:23].toarray().tolist() == [[0, 5, 2], [5, 0, 7], [2, 7, 0]]
    assert "hictkpy" not in sys.modules


def test_a_cut_off_hic_file_is_named(tmp_path):
    path = write_map(tmp_path / "map.hic", 1_000_000)
    path.write_bytes(path.read_bytes()[:60])
    with pytest.raises(UserError, match=r"map\.hic cannot be read as a Hi-C map"):
        read_hic(path)


def test_a_resolution_is_chosen_from_an_mcool(tmp_path):
    import h5py

    with h5py.File(tmp_path / "m.mcool", "w") as several:
        for size in (500_000, 1_000_000):
            with h5py.File(write_map(tmp_path / f"{size}.cool", size)) as one:
                several.copy(one["/"], f"resolutions/{size}")
    assert [len(read_hic(f"{tmp_path}/m.mcool{own}").starts) for own in ("", "::1000000")] == [97, 49]
    with pytest.raises(UserError, match="Choose from 500000, 1000000"):
        read_hic(tmp_path / "m.mcool", 40_000)


def test_a_dense_matrix_on_another_build_needs_a_chain(tmp_path, write):
    np.savetxt(tmp_path / "nij.chr21", np.ones((47, 47)), "%g", "\t")
    with pytest.raises(UserError, match="--chain"):
        read_hic(tmp_path / "nij.chr21")
    lifted = read_hic(tmp_path / "nij.chr21", chain=write("hg18.chain", HG18_CHAIN))
    assert lifted.starts[0] == locus(21, 1_000_001)
    assert lifted.contacts.shape == (47, 47)


@pytest.mark.parametrize("delimiter", [",", "\t"])
def test_a_dense_matrix_may_be_a_csv_and_have_comments(tmp_path, delimiter):
    np.savetxt(tmp_path / "m.chr21.txt", np.eye(49) * 2.5, "%g", delimiter, header="balanced")
    assert read_hic(tmp_path / "m.chr21.txt", build="GRCh37").contacts.diagonal().tolist() == [2.5] * 49


BINS = [f"chr21 | {n * 10**6} | {(n + 1) * 10**6}" for n in range(48)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([f"{one} | {other} | 5" for one in BINS for other in BINS], "no domains"),
        ([f"{one} | {other} | 90" for one in range(1, 22) for other in range(one, 40)], "no domains"),
        (["chr | start | end" + " | bin" * 48, *(one + " | 5" * 48 for one in BINS)], "no domains"),
        ([one + " | -0.5" * 48 for one in BINS], "below 0"),
        (BINS, "equal bins of 1,000,000 bases"),
        ([*(f"{one} | {n}" for n, one in enumerate(BINS)), "chr21 | 48000000 | 48129895 | 48"], "equal bins"),
    ],
    ids=["cooler dump", "HiC-Pro", "a header", "correlations", "windows", "HiC-Pro's bins"],
)
def test_other_forms_of_contacts_are_not_taken_for_a_map(write, rows, message):
    with pytest.raises(UserError, match=message):
        read_hic(write("m.txt", "\n".join([*rows, ""])), build="GRCh37")


def test_domains_count_from_zero(domains):
    found = read_hic(domains)
    assert (found.starts[0], found.ends[0], found.contacts) == (locus(1, 1), locus(1, 10**7), None)


def test_a_dense_matrix_lies_where_its_own_columns_say(write):
    starts = range(30_000_000, 31_000_000, 40_000)
    rows = "".join(f"chr8 | {start} | {start + 40_000}{' | 1' * len(starts)}\n" for start in starts)
    found = read_hic(write("region.hg19.txt", rows))
    assert (found.starts[0], found.ends[-1]) == (locus(8, 30_000_001), locus(8, 31_000_000))
    assert found.contacts.shape == (25, 25)


def test_a_dense_matrix_that_is_not_its_whole_chromosome_is_refused(tmp_path):
    np.savetxt(tmp_path / "hg19.chr1", np.ones((30, 30)), "%g", "\t")
    with pytest.raises(UserError, match="do not span chromosome 1"):
        read_hic(tmp_path / "hg19.chr1")


def test_a_hic_file_without_hictkpy_says_what_to_install(tmp_path, monkeypatch):
    (tmp_path / "map.hic").write_bytes(b"HIC\0")
    monkeypatch.setitem(sys.modules, "hictkpy", None)
    with pytest.raises(UserError, match="pip install hictkpy"):
        read_hic(tmp_path / "map.hic")
