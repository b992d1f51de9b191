import gzip
import hashlib
import io
import threading
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

import pandas as pd
import pytest

from tfcancer import read_cohort
from tfcancer.readers import tcga

TUMOURS = ["TCGA-AA-0001-01", "TCGA-AA-0001-06", "TCGA-AA-0002-01", "TCGA-AA-0003-01"]


def files():
    workbook = io.BytesIO()
    types = {
        "bcr_patient_barcode": ["TCGA-AA-0001", "TCGA-AA-0002"],
        "type": ["READ", "LGG"],
        "gender": ["MALE", "FEMALE"],
    }
    pd.DataFrame(types).to_excel(workbook)
    maf = "Chromosome\tStart_Position\tReference_Allele\tTumor_Seq_Allele2\tTumor_Sample_Barcode\tFILTER\n"
    maf += "".join(f"7\t140453136\tA\tT\t{name}A-11D-A14W-08\twga\n" for name in TUMOURS)
    segments = "Sample\tChromosome\tStart\tEnd\tModal_Total_CN\n" + "".join(
        f"{name}\t9\t1\t141000000\t3\n" for name in TUMOURS
    )
    purity = "array\tsample\tpurity\tploidy\n" + "".join(f"{name}\t{name}A-11D\t0.7\t2.1\n" for name in TUMOURS)
    contents = {tcga.TYPES: workbook.getvalue(), tcga.MUTATIONS: gzip.compress(maf.encode())}
    contents |= {tcga.SEGMENTS: segments.encode(), tcga.PURITY: purity.encode()}
    return {f"/{tcga.IDENTIFIERS[name]}": data for name, data in contents.items()}


@pytest.fixture
def mirror(monkeypatch):
    """Serves small stand-ins for the four files, and cuts each off the first time."""
    monkeypatch.setattr("time.sleep", lambda _: None)
    contents, asked = files(), Counter()
    checksums = {name: hashlib.md5(contents[f"/{one}"]).hexdigest() for name, one in tcga.IDENTIFIERS.items()}
    monkeypatch.setattr(tcga, "MD5", checksums, raising=False)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked[self.path] += 1
            data = contents.get(self.path, b"")
            self.send_response(200 if data else 404)
            self.send_header("Content-Length", str(len(data)))
            self.end_headers()
            self.wfile.write(data if asked[self.path] > 1 else data[:10])

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked, contents
        server.shutdown()


def test_download_retries_caches_and_writes_a_cohort(mirror, cli, tmp_path):
    url, asked, _ = mirror
    for out in ("first", "second"):
        cli("download", "--mirror", url, "--cache", tmp_path / "cache", "--out", tmp_path / out)
    assert list(asked.values()) == [2] * 4
    cohort = read_cohort(tmp_path / "second")
    assert cohort.samples[["sample", "cancer_type", "sex", "purity", "fold"]].to_numpy().tolist() == [
        ["TCGA-AA-0001-01", "COADREAD", "male", 0.7, "0"],
        ["TCGA-AA-0002-01", "LGG", "female", 0.7, "0"],
    ]
    assert (cohort.mutation_counts.tolist(), cohort.segments.copies.tolist()) == ([1, 1], [3, 3])


def test_a_dead_address_is_named_and_leaves_nothing(mirror, cli, tmp_path):
    result = cli(
        "download", "--mirror", f"{mirror[0]}/none", "--cache", tmp_path / "c", "--out", tmp_path / "o", status=2
    )
    assert "404" in result.stderr
    assert not (tmp_path / "o").exists()


def test_a_file_that_fails_its_checksum_is_refused_and_not_kept(mirror, cli, tmp_path):
    url, _, contents = mirror
    address = f"/{tcga.IDENTIFIERS[tcga.PURITY]}"
    contents[address] = contents[address].replace(b"0.7", b"0.2")
    result = cli("download", "--mirror", url, "--cache", tmp_path / "cache", "--out", tmp_path / "out", status=2)
    assert "checksum" in result.stderr
    assert tcga.PURITY in result.stderr
    assert [path.name for path in tmp_path.rglob("*")] == ["cache", tcga.TYPES]


def test_a_damaged_file_in_the_cache_is_fetched_again(mirror, cli, tmp_path):
    url, _, contents = mirror
    (tmp_path / tcga.PURITY).write_bytes(contents[f"/{tcga.IDENTIFIERS[tcga.PURITY]}"].replace(b"0.7", b"0.2"))
    cli("download", "--mirror", url, "--cache", tmp_path, "--out", tmp_path / "out")
    assert read_cohort(tmp_path / "out").samples.purity.tolist() == [0.7, 0.7]
