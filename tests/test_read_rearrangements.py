"""Fusions and other rearrangements, in each tool's layout."""

import pytest

from tfcancer import read_cohort
from tfcancer.errors import UserError
from tfcancer.readers.detect import UnknownKindError, read_file

# Breaks in the introns of EML4 and ALK, on each build.
EML4 = {"GRCh37": 42_525_000, "GRCh38": 42_297_860}
ALK = {"GRCh37": 29_447_000, "GRCh38": 29_224_134}
CHROMOSOME_2 = {"GRCh37": 243_199_373, "GRCh38": 242_193_529}
COLUMNS = "#CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO | FORMAT"


def pairs(reading):
    assert reading.kind == "rearrangements"
    return [f"{gene}::{partner}" for gene, partner in zip(reading.table.gene, reading.table.partner, strict=True)]


TABLES = {
    "cBioPortal": (
        """
        Sample_Id | SV_Status | Site1_Hugo_Symbol | Site1_Chromosome | Site1_Position | Site2_Hugo_Symbol | Site2_Chromosome | Site2_Position
        a | SOMATIC | EML4 | 2 | 42525000 | ALK | 2 | 29447000
        a | SOMATIC | MLL2 | 12 | 49420000 | MLL2 | 12 | 49440000
        b | GERMLINE | BRCA1 | 17 | 41200000 |  |  |
        """.replace(" |\n", " | \n"),
        {"not somatic": 1},
    ),
    "cBioPortal's older table": (
        """
        Hugo_Symbol | Entrez_Gene_Id | Center | Tumor_Sample_Barcode | Fusion | DNA_support | Frame | Fusion_Status
        ALK | 238 | x | a | EML4-ALK fusion | yes | in-frame | SOMATIC
        EML4 | 0 | x | a | EML4-ALK fusion | yes | in-frame | UNKNOWN
        MLL2 | 0 | x | a | MLL2-intragenic | yes | unknown | SOMATIC
        KMT2D | 0 | x | a | Fusion | yes | unknown | SOMATIC
        """,
        {"repeats another row": 2},
    ),
    "STAR-Fusion": (
        """
        #FusionName | JunctionReadCount | SpanningFragCount | LeftGene | LeftBreakpoint | RightGene | RightBreakpoint
        EML4--ALK | 20 | 9 | EML4^ENSG00000143924.19 | chr2:42295516:+ | ALK^ENSG00000171094.18 | chr2:29223528:-
        IGH@-ext--KMT2D | 5 | 2 | IGH@-ext^IGH.g@-ext | chr14:105860000:- | KMT2D^ENSG00000167548.15 | chr12:49030000:-
        """,
        {},
    ),
    "Arriba": (
        """
        #gene1 | gene2 | strand1(gene/fusion) | breakpoint1 | breakpoint2 | type | confidence | filters
        EML4 | ALK | +/+ | 2:42295516 | 2:29223528 | inversion | high | duplicates(6)
        RET(1200),CSGALNACT2(7000) | KMT2D | ./+ | 10:43131500 | 12:49030000 | translocation | medium | .
        BCR | ABL1 | +/+ | 22:23290413 | 9:130854064 | translocation | low | .
        """,
        {"of low confidence": 1},
    ),
    "OncoKB": (
        "Tumor_Sample_Barcode | GeneA | GeneB | Sv_Type\na | EML4 | ALK | FUSION\na | MLL2 | MLL2 | DELETION\n",
        {},
    ),
    "Entrez ids": ("Sample_Id | Site1_Entrez_Gene_Id | Site2_Entrez_Gene_Id\na | 27436 | 238\na | NA | 8085\n", {}),
    "samples and fusions": ("Sample,Fusion\na,EML4::ALK\nb,none\na,KMT2D rearrangement\n", {"a negative result": 1}),
    "a list": ("# found by RNA\nEML4--ALK\nIGH::KMT2D\n", {}),
}


@pytest.mark.parametrize("kind", [None, "rearrangements"])
@pytest.mark.parametrize("layout", TABLES)
def test_tables_that_name_genes(write, layout, kind):
    text, dropped = TABLES[layout]
    reading = read_file(write("a.tsv", text), kind)
    assert (pairs(reading), reading.dropped, reading.samples[0]) == (["EML4::ALK", "KMT2D::"], dropped, "a")


def test_a_symbol_may_hold_a_hyphen(write):
    reading = read_file(write("a.txt", "NKX2-1-BRAF\nALK\nTMPRSS2/ERG\n"), "rearrangements")
    assert pairs(reading) == ["NKX2-1::BRAF", "ALK::", "TMPRSS2::ERG"]


def test_other_tables_are_no_rearrangements(write):
    assert read_file(write("s.tsv", "sample | fusion\na | yes\nb | no\n")).kind == "samples"
    assert read_file(write("t.tsv", "sample | sex | fusion\na | F | EWSR1-FLI1\n")).kind == "samples"
    loops = "chr2 | 29440000 | 29450000 | chr2 | 42520000 | 42530000\n"
    for name, text in {"loops.bedpe": loops, "pairs.tsv": "gene1 | gene2 | pValue\nKRAS | TP53 | 0.01\n"}.items():
        with pytest.raises(UnknownKindError):
            read_file(write(name, text), build="GRCh37")


@pytest.mark.parametrize("build", EML4)
@pytest.mark.parametrize(
    "header",
    ["", "#CHROM_A | START_A | END_A | CHROM_B | START_B | END_B | ID | QUAL | STRAND_A | STRAND_B | TYPE | FILTER\n"],
)
def test_bedpe_finds_genes_by_position(write, build, header):
    def row(one, other, verdict="PASS"):
        return f"chr2 | {one - 1} | {one} | chr2 | {other - 1} | {other} | x | 9 | + | + | INV | {verdict}\n"

    eml4, alk = EML4[build], ALK[build]
    path = write("a.bedpe", header + row(alk, eml4) + row(eml4, eml4 + 200) + row(alk, alk + 50_000, "LowQual"))
    reading = read_file(path, build=build)
    assert (pairs(reading), reading.dropped) == (
        ["ALK::EML4"],
        {"breaks no known gene": 1, "failed the caller's filters": 1},
    )
    with pytest.raises(UserError, match="Add --build"):
        read_file(path)


def vcf(build, meta, samples, *rows):
    top = ["##fileformat=VCFv4.1", f"##contig=<ID=2,length={CHROMOSOME_2[build]}>", *meta, f"{COLUMNS} | {samples}"]
    return "\n".join([*top, *rows, ""])


@pytest.mark.parametrize("build", EML4)
def test_mantas_somatic_vcf(write, build):
    eml4, alk = EML4[build], ALK[build]
    meta = ["##source=GenerateSVCandidates 1.6.0", '##INFO=<ID=SOMATICSCORE,Number=1,Type=Integer,Description="">']
    rows = [
        f"2 | {alk} | a | T | T]2:{eml4}] | . | PASS | SVTYPE=BND;SOMATIC | PR:SR | 30,0:20,0 | 30,9:20,5",
        f"2 | {eml4} | b | T | T]2:{alk}] | . | PASS | SVTYPE=BND;SOMATIC | PR:SR | 30,0:20,0 | 30,9:20,5",
        f"2 | {alk} | c | T | <DEL> | . | PASS | END={alk + 50_000};SVTYPE=DEL;SOMATIC | PR | 30,0 | 30,9",
        f"2 | {eml4} | d | T | <DUP:TANDEM> | . | MinSomaticScore | END={eml4 + 9_000};SVTYPE=DUP;SOMATIC | PR | 30,0 | 30,1",
    ]
    reading = read_file(write("somaticSV.vcf", vcf(build, meta, "S1 | S2", *rows)))
    assert (pairs(reading), reading.samples, reading.build) == (["ALK::EML4", "ALK::"], ["S2"], build)
    assert reading.dropped == {"failed the caller's filters": 1, "repeats another row": 1}
    assert pairs(read_file(write("none.vcf", vcf(build, meta, "S1 | S2")))) == []


def test_inherited_breaks_are_left_out(write):
    eml4, alk = EML4["GRCh37"], ALK["GRCh37"]
    rows = [
        f"2 | {alk} | a | T | T]2:{eml4}] | 900 | PASS | SVTYPE=BND | GT:BVF:VF | .:1:0 | .:0:12",
        f"2 | {alk} | b | T | T[2:{alk + 50_000}[ | 900 | PASS | SVTYPE=BND | GT:BVF:VF | .:0:10 | .:0:12",
        f"2 | {eml4} | c | T | TACGT. | 900 | PASS | SVTYPE=BND | GT:BVF:VF | .:7:0 | .:9:0",
    ]
    reading = read_file(write("g.vcf", vcf("GRCh37", ["##gridssVersion=2.13.2"], "p_N | p_T", *rows)))
    assert (pairs(reading), reading.dropped) == (["ALK::EML4"], {"not somatic": 2})
    meta = ["##source=GenerateSVCandidates 1.6.0", '##FORMAT=<ID=GT,Number=1,Type=String,Description="">']
    with pytest.raises(UnknownKindError, match="somaticSV"):
        read_file(write("diploidSV.vcf", vcf("GRCh37", meta, "p_N", rows[0].rpartition(" | ")[0])))


def test_dellys_vcf(write):
    fields = "GT:DR:DV:RR:RV | 0/1:10:5:0:0 | 0/0:9:0:0:0"
    rows = [
        f"2 | {ALK['GRCh37']} | a | A | <INV> | 90 | PASS | SVTYPE=INV;END={EML4['GRCh37']};SOMATIC | {fields}",
        f"22 | 23632600 | b | A | <BND> | 90 | PASS | SVTYPE=BND;END=23632601;CHR2=9;POS2=133650000;SOMATIC | {fields}",
        f"21 | 39889111 | c | A | <DEL> | 90 | PASS | SVTYPE=DEL;END=42872632 | {fields}",
    ]
    reading = read_file(write("d.vcf", vcf("GRCh37", [], "p_T | p_N", *rows)))
    assert (pairs(reading), reading.dropped) == (["ALK::EML4", "ABL1::BCR"], {"not somatic": 1})


def test_a_vcf_of_small_variants_is_refused_as_fusions(write):
    path = write("m.vcf", vcf("GRCh37", [], "t", "2 | 29443695 | . | G | T | . | PASS | . | GT | 0/1"))
    with pytest.raises(UserError, match="--mutations"):
        read_file(path, "rearrangements")


def test_none_found_differs_from_not_looked_for(write):
    changes = write("m.tsv", "Sample | Gene | HGVSp\na | KRAS | G12D\nb | KRAS | G12V\n")
    cohort = read_cohort(changes, write("a.tsv", "#gene1 | gene2 | breakpoint1 | breakpoint2 | confidence\n"))
    assert cohort.samples.rearrangements_assayed.tolist() == [True, False]
    assert cohort.rearrangements.empty
