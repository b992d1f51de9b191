"""A VCF's records, in one file or in many."""

import pytest
from mutation_files import BRAF, ROWS, in_braf, rows

from tfcancer import UserError, read_cohort
from tfcancer.readers.inspection import inspect
from tfcancer.readers.tables import head
from tfcancer.readers.vcf.reader import read_vcf, read_vcfs


def test_a_vcf_gives_the_rows_of_the_same_maf(vcf):
    meta = '##INFO=<ID=CSQ,Number=.,Type=String,Description="Format: Allele|Consequence|CANONICAL">\n'
    records = [
        "chr7 | 140453136 | . | A | T | . | PASS | CSQ=T|stop_gained|,T|missense_variant|YES | GT | 0/1 | ./.",
        "chr17 | 7577120 | . | CGC | C | . | PASS | CSQ=-|frameshift_variant|YES | GT | 0/1 | 0/0",
        "chrX | 76938000 | . | A | ATTT | . | PASS | ANN=ATTT|disruptive_inframe_insertion | GT | 0/0 | 0/1",
    ]
    assert rows(vcf(records, "007 | NA", meta), tumours=["007", "NA"]) == ROWS


def test_filters_and_tumour_only_rules_are_counted(vcf):
    fields = [
        "PASS | . | GT:AD | 0/1:50,50",
        "weak | . | GT:AD | 0/1:50,50",
        "PASS | POPAF=1.2 | GT:AD | 0/1:50,50",
        "PASS | . | GT:AD | 0/1:99,1",
    ]
    records = [f"7 | {140453136 + n} | . | A | T | . | {rest}" for n, rest in enumerate(fields)]
    (facts,) = inspect([vcf([*records, f"GL000192.1 | 5 | . | A | T | . | {fields[0]}"], "p")])
    assert facts["rows_kept"] == 1
    assert facts["rows_dropped"] == {
        "failed the caller's filters": 1,
        "no matched normal, and population frequency above 0.001": 1,
        "no matched normal, and allele fraction below 0.05": 1,
        "not on chromosomes 1 to 22, X or Y": 1,
    }


def test_a_vcf_that_was_never_filtered_says_so(vcf):
    assert "never filtered" in inspect([vcf(["7 | 140453136 | . | A | T | . | . | ."])])[0]["notes"][0]


def test_a_vcf_without_calls_still_gives_its_tumour(vcf):
    samples = read_cohort(vcf([], "p")).samples
    assert (samples["sample"].tolist(), samples.sequenced.tolist()) == (["p"], [True])


def test_a_raw_vcf_does_not_bring_back_what_its_filtered_form_rejected(vcf):
    records = ["7 | 140453136 | . | A | T | . | {} | .", "7 | 140453140 | . | A | T | . | {} | ."]
    raw = vcf([record.format(".") for record in records], name="p.mutect2.vcf")
    filtered = vcf([records[0].format("PASS"), records[1].format("germline")], name="p.mutect2.filtered.vcf")
    assert [row[:3] for row in rows(raw, filtered)] == [("p", 7, 140453136)]


def test_a_vcf_reads_alike_in_blocks(vcf, monkeypatch):
    meta = '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|gnomADe_AF">\n'
    ends = [
        "A | AT,ATT | . | PASS | CSQ=T|frameshift_variant|,TT|stop_gained|0.2&0.1 | GT | 1/2",
        "A | T | . | weak | . | GT | 0/1",
        "A | T | . | PASS | GermlineStatus=Germline_DB | GT | 0/1",
        "A | T,G | . | PASS | VC=Silent | GT:FREQ | 1/2:30%,2%",
    ]
    path = vcf([f"7 | {140453136 + 10 * n} | . | {end}" for n, end in enumerate(ends * 3)], "p", meta)
    whole = rows(path)
    assert [row[3:] for row in whole] == [("-", "T", "frameshift"), ("A", "T", "silent")] * 3
    monkeypatch.setattr("tfcancer.readers.vcf.reader.BLOCK_BYTES", 50)
    assert rows(path) == whole


def test_a_vcf_that_a_spreadsheet_saved_reads_alike(vcf, write):
    meta = '##INFO=<ID=CSQ,Description="Format: Gene|Allele|Consequence">\n' * 30 + "##tumor_sample=b\n"
    path = vcf(in_braf("PASS | CSQ=BRAF|T|stop_gained | GT:AD | 0/0:9,0 | 0/1:9,9"), "a | b", meta)
    table = [line.split("\t") for line in path.read_text().splitlines()]
    quoted = [['"' + cell.replace('"', '""') + '"' if "," in cell else cell for cell in row] for row in table]
    saved = write("saved.vcf", "".join("\t".join(row + [""] * (11 - len(row))) + "\n" for row in quoted))
    assert rows(saved) == rows(path) == [("b", 7, BRAF, "A", "T", "nonsense")]


def test_vcfs_read_together_as_they_do_alone(vcf):
    ends = ["PASS | HGVSp=p.V600E | GT | 0/0 | 0/1", "weak | . | GT | 0/0 | 0/1", "PASS | . | GT | 0/1 | 0/1"]
    paths = [vcf(in_braf(*ends[:count]), f"P{count}_N | P{count}_T", name=f"{count}.vcf") for count in (3, 0, 1, 2)]
    paths += [vcf(in_braf(". | . | GT | 0/1 | 0/0"), "TUMOR | NORMAL", name="raw.vcf"), vcf(in_braf("PASS | ."))]
    for together in read_vcfs([(path, head(path)) for path in paths]):
        alone = read_vcf(together.path, head(together.path))
        assert together.table.to_dict("list") == alone.table.to_dict("list")
        assert vars(together) | {"table": None} == vars(alone) | {"table": None}
    paths.append(vcf(["7 | many | . | A | T | . | PASS | . | GT | 0/0 | 0/1"], "Q_N | Q_T", name="bad.vcf"))
    with pytest.raises(UserError, match=r"bad\.vcf"):
        read_vcfs([(path, head(path)) for path in paths])


def test_a_folder_of_small_vcfs_gives_the_cohort_of_the_same_maf(vcf, write, tmp_path, monkeypatch):
    monkeypatch.setattr("tfcancer.readers.vcf.batches.FILES_AT_A_TIME", 3)
    maf = "Tumor_Sample_Barcode | chrom | pos | ref | alt | HGVSp\n"
    for number in range(1, 8):
        changes = [f"p.V{600 + line}E" for line in range(number)]
        records = in_braf(*(f"PASS | HGVSp={change} | GT | 0/1" for change in changes))
        vcf(records + records[:1], f"p{number}", name=f"vcfs/{number}.vcf")
        maf += "".join(f"p{number} | 7 | {BRAF + line} | A | T | {change}\n" for line, change in enumerate(changes))
    from_vcfs, from_maf = (read_cohort(path).mutations for path in (tmp_path / "vcfs", write("all.maf", maf)))
    assert from_vcfs.to_numpy().tolist() == from_maf.to_numpy().tolist()
