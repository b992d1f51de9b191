"""Every row of a file is kept or counted as dropped, by every reader, however the file was saved."""

import csv
import gzip
import io
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tfcancer.genome.genes import genes
from tfcancer.readers.detect import read_file
from tfcancer.readers.regions import read_panel
from tfcancer.readers.streams import held


class Kind(NamedTuple):
    """A file's lines above its rows, its header, a row that is kept, and other rows. Cells are parted by |.

    In a row, {n} is its number, {at} and {to} a stretch of its own, {gene} a gene of its own, and {note} any text.
    {near} ends a bin. A matrix counts each of a row's `values`.
    """

    above: str
    header: str
    sound: str
    others: tuple[str, ...]
    delimiters: str = "\t,;"
    values: int = 1


VCF = "##fileformat=VCFv4.2\n##reference=GRCh37\n"
KINDS = {
    "VCF": Kind(
        VCF,
        "#CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO|FORMAT|NORMAL|TUMOR",
        "8|{at}|{note}|A|T|.|PASS|.|GT:AD|0/0:9,0|0/1:9,9",
        (
            "8|{at}|{note}|A|T|.|weak|.|GT:AD|0/0:9,0|0/1:9,9",
            "8|{at}|{note}|A|T|.|PASS|.|GT:AD|0/1:9,9|0/1:9,9",
            "8|{at}|{note}|A|T|.|PASS|.|GT:AD|0/0:9,0|0/0:9,0",
            "8|{at}|{note}|A|*|.|PASS|.|GT|0/0|0/1",
            "8|5000|{note}|A|T|.|PASS|.|GT|0/0|0/1",
            "MT|{at}|{note}|A|T|.|PASS|.|GT|0/0|0/1",
            "|{at}|{note}|A|T|.|PASS|.|GT|0/0|0/1",
        ),
        "\t",
    ),
    "MAF": Kind(
        "#version 2.4\n",
        "Hugo_Symbol|note|Chromosome|Start_Position|ref|alt|Tumor_Sample_Barcode|HGVSp_Short|FILTER|comment",
        "{gene}|{note}|8|{at}|A|T|a|p.A1T|PASS|{note}",
        (
            "{gene}|{note}|8|{at}|A|T|b|p.A1T|weak|{note}",
            "{gene}|{note}|8|{at}|A|A|b|||",
            "{gene}|{note}|8|5000|A|T|b|||{note}",
            "{gene}|{note}|GL000192.1|{at}|A|T|c|||",
            "{gene}|{note}|8|NA|A|T|c|||",
            "{gene}|{note}|||||d|p.M1V||{note}",
            "NOGENE|{note}|||||d|p.M1V||{note}",
            "{gene}|{note}|||||d|||",
        ),
    ),
    "VEP": Kind(
        "## ENSEMBL VARIANT EFFECT PREDICTOR\n",
        "#Uploaded_variation|Location|Allele|Gene|Consequence|Extra",
        "8_{at}_A/T|8:{at}|T|{note}|intron_variant|-",
        (
            "8_5000_A/T|8:5000|T|{note}|intron_variant|CANONICAL=YES",
            "8_5000_A/T|8:5000|T|{note}|stop_gained|-",
            "8_{at}_A/T|8:{at}|T|{note}|intron_variant|AF=0.3",
            "MT_{at}_A/T|MT:{at}|T|{note}|intron_variant|-",
            "sv|8:{at}-{to}|deletion|{note}|transcript_ablation|-",
        ),
    ),
    "protein changes": Kind(
        "",
        "Sample|Gene|note|Protein_Change|Mutation_Status",
        "a|{gene}|{note}|M1V|Somatic",
        ("b|KRAS|{note}|G12D|", "b|NOGENE|{note}|G12D|", "b|{gene}|{note}|M1V|Germline", "b||{note}|M1V|"),
    ),
    "segments": Kind(
        "",
        "Sample|note|Chromosome|Start|End|Segment_Mean",
        "a|{note}|8|{at}|{to}|0.{n}",
        (
            "a|{note}|MT|{at}|{to}|0.1",
            "a|{note}|8|{at}|{to}|NA",
            "a|{note}||{at}|{to}|0.1",
            "b|{note}|X|{at}|{to}|-0.{n}",
        ),
    ),
    "gene calls": Kind(
        "",
        "Sample_Id|Hugo_Symbol|note|CNA",
        "a|{gene}|{note}|2",
        ("a|{gene}|{note}|0", "b|{gene}|{note}|NA", "b|NOGENE|{note}|2", "b|ERBB2|{note}|2", "b||{note}|-2"),
    ),
    "filtered gene calls": Kind(
        "",
        "Gene|Copy number|note|Filter|Origin",
        "{gene}|9|{note}|PASS|somatic",
        ("{gene}|9|{note}|lowQ|", "{gene}|0|{note}|PASS|germline", "{gene}|2|{note}|PASS|", "NOGENE|9|{note}|PASS|"),
    ),
    "gene matrix": Kind(
        "",
        "Hugo_Symbol|description|a|b|c",
        "{gene}|{note}|2|-2|0",
        ("{gene}|{note}|0|NA|", "NOGENE|{note}|2|2|2", "ERBB2|{note}|2|1|-1", "|{note}|2|0|0"),
        values=3,
    ),
    "bins": Kind(
        "",
        "chromosome|start|end|note|log2",
        "8|{at}|{near}|{note}|0.{n}",
        ("MT|{at}|{near}|{note}|0.1", "8|{at}|{near}|{note}|NA", "X|{at}|{near}|{note}|-0.1"),
    ),
    "Control-FREEC": Kind(
        "",
        "Chromosome|Start|Ratio|MedianRatio|CopyNumber|note",
        "8|{at}|1.4|1.5|3|{note}",
        ("8|{at}|-1|-1|-1|{note}", "MT|{at}|1|1|2|{note}", "X|{at}|0.5|0.5|1|{note}"),
    ),
    "matrix of bins": Kind(
        "",
        "feature|chromosome|start|end|a|b",
        "8:{at}|8|{at}|{near}|0.{n}|-0.3",
        ("8:{at}|8|{at}|{near}|NA|0.1", "MT:{at}|MT|{at}|{near}|0.1|0.1"),
        values=2,
    ),
    "COSMIC": Kind(
        "",
        "SAMPLE_NAME|note|TOTAL_CN|MUT_TYPE|CHROMOSOME|GENOME_START|GENOME_STOP",
        "a|{note}|7|gain|8|{at}|{to}",
        (
            "a|{note}||loss|9|{at}|{to}",
            "a|{note}|||9|{at}|{to}",
            "b|{note}|7|gain|8|5000|90000",
            "b|{note}|7|gain|8|6000|7000",
            "b|{note}|7|gain|25|{at}|{to}",
        ),
    ),
    "fusions": Kind(
        "",
        "Sample_Id|Site1_Hugo_Symbol|Site2_Hugo_Symbol|note|SV_Status",
        "a|{gene}|ALK|{note}|SOMATIC",
        ("b|EML4|ALK|{note}|", "b|NOGENE||{note}|", "b|{gene}|ALK|{note}|GERMLINE", "b|||{note}|SOMATIC"),
    ),
    "structural VCF": Kind(
        VCF + "##gridssVersion=2.13\n",
        "#CHROM|POS|ID|REF|ALT|QUAL|FILTER|INFO",
        "2|29446394|{note}|A|A]2:42522654]|.|PASS|SVTYPE=BND",
        (
            "8|{at}|{note}|A|<DEL>|.|PASS|SVTYPE=DEL;END={to}",
            "8|{at}|{note}|A|<DEL>|.|weak|SVTYPE=DEL;END={to}",
            "8|{at}|{note}|A|T|.|PASS|.",
            "MT|{at}|{note}|A|A.|.|PASS|SVTYPE=BND",
        ),
        "\t",
    ),
    "samples": Kind("", "sample|note|sex|comment", "s{n}|{note}|F|{note}", ("same||M|", "#s{n}|{note}|M|")),
}
NOTES = ["", "plain", '5" tall', '"never closed', "a, b; c", "naïve"]
GENES = genes().symbol[genes().chromosome == 1].tolist()


@pytest.mark.parametrize("name", KINDS)
@given(data=st.data())
def test_every_row_is_kept_or_counted(name, data):
    kind = KINDS[name]
    templates = [
        kind.sound,
        *data.draw(st.lists(st.sampled_from([kind.sound, "", *kind.others]), min_size=8, max_size=40)),
    ]
    delimiter, quoting = data.draw(st.sampled_from(kind.delimiters)), data.draw(st.booleans())
    notes = [*NOTES, "two\nlines"] if quoting else [note for note in NOTES if delimiter not in note]
    table = [kind.header.split("|")]
    for n, template in enumerate(templates, 1):
        values = {"n": n, "at": n * 3_000_017, "to": n * 3_000_017 + 7919 * n + 2_000_000, "gene": GENES[n * 7]}
        values["near"] = values["at"] + 500_000
        table.append([cell.format(**values, note=data.draw(st.sampled_from(notes))) for cell in template.split("|")])

    text = io.StringIO(newline=data.draw(st.sampled_from(["\n", "\r\n"])))
    text.write(kind.above)
    if quoting:
        csv.writer(text, delimiter=delimiter, lineterminator="\n").writerows(row if any(row) else [] for row in table)
    else:
        text.writelines(delimiter.join(row) + "\n" for row in table)
    saved = text.getvalue().encode()
    first = read_file(held("file", gzip.compress(saved) if data.draw(st.booleans()) else saved), build="GRCh37")

    readings = [first, *first.companions]
    assert len(first.table) > 0
    assert sum(len(one.table) + one.dropped.total() for one in readings) == kind.values * sum(map(bool, templates))


@pytest.mark.parametrize(
    ("above", "row"),
    [("", "{}\n"), ("Gene\n", "{}\r\n"), ("Gene,Role\n", "{},met in large sets\n"), ("gene_list:", "\t{}")],
)
@given(st.lists(st.sampled_from([*GENES[:20], "NOGENE1"]), min_size=1, max_size=20))
def test_every_name_of_a_panel_is_kept_or_counted(above, row, names):
    names = [*names, *GENES[10:40]]
    reading = read_panel(held("panel", (above + "".join(map(row.format, names))).encode()))
    assert set(reading.table.gene) == set(names) - {"NOGENE1"}
    assert len(reading.table) + reading.dropped.total() == len(names)
