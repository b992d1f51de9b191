"""Consequences, protein changes and frequencies in a VCF, from each annotator."""

import pytest
from mutation_files import BRAF, in_braf, rows

from tfcancer import read_cohort


def test_each_called_allele_of_a_line_has_its_own_consequence(vcf):
    record = "7 | 140453136 | . | A | T,G,C | . | PASS | ANN=T|missense_variant,G|synonymous_variant | GT | 0/1/2"
    assert [row[4:] for row in rows(vcf([record], "p"))] == [("G", "silent"), ("T", "missense")]


@pytest.mark.parametrize(
    ("info", "consequences"),
    [
        ("CSQ=T|downstream_gene_variant|1|YES|,T|missense_variant|||", ["missense"]),
        ("CSQ=T|intron_variant|1|YES|,T|missense_variant||YES|,T|stop_gained|||", ["missense"]),
        ("CSQ=T|missense_variant|1|YES|0.4", []),
        ("FUNCOTATION=[BRAF|MISSENSE|0]#[BRAF|NONSENSE|0]", ["missense"]),
        ("FUNCOTATION=[BRAF|MISSENSE|0.3]#[BRAF|NONSENSE|0.3]", []),
        ("ExonicFunc.refGeneWithVer=stopgain;gnomad41_exome_AF=.", ["nonsense"]),
        ("gnomad211_exome_AF=0.3", []),
        ("STATUS=Germline", []),
    ],
)
def test_annotations_give_the_consequence_and_drop_common_variants(vcf, info, consequences):
    meta = '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|PICK|CANONICAL|AF">\n'
    meta += '##INFO=<ID=FUNCOTATION,Description="fields are: Gene|Gencode_19_variantClassification|gnomAD_exome_AF">\n'
    assert [row[-1] for row in rows(vcf([f"7 | 140453136 | . | A | T | . | PASS | {info}"], meta=meta))] == consequences


@pytest.mark.parametrize(
    ("info", "consequence", "protein"),
    [
        ("CSQ=T|intron_variant|||,T|missense_variant|ENSP1.2:p.Val600Glu||", "missense", "V600E"),
        ("CSQ=T|synonymous_variant|ENSP1.2:p.Val600%3D||", "silent", "V600="),
        ("CSQ=T|missense_variant||600/766|V/E", "missense", "V600E"),
        ("ANN=T|stop_gained|HIGH|BRAF|G|transcript|T|protein_coding|15/18|c.1A>T|p.Lys601*|", "nonsense", "K601*"),
        (
            "BCSQ=intron|BRAF||protein_coding,*missense|BRAF|T1|protein_coding|-|600V>600E|140453136A>T",
            "missense",
            "V600E",
        ),
        ("BCSQ=@140453135,3_prime_utr|BRAF|T1|protein_coding", "noncoding", ""),
        (
            "EFF=INTRON(MODIFIER||||766|BRAF||CODING|T2|3|1),NON_SYNONYMOUS_CODING(MODERATE|MISSENSE|gTg/gAg|V600E|766|BRAF||CODING|T1|15|1)",
            "missense",
            "V600E",
        ),
        ("EFF=stop_gained(HIGH|NONSENSE|Aaa/Taa|p.Lys601*/c.1801A>T|766|BRAF||CODING|T1|15|T)", "nonsense", "K601*"),
        (
            "Func.refGene=exonic;ExonicFunc.refGene=stopgain;AAChange.refGene=C3:NM_1:exon1:c.A1T:p.K601X,C3:NM_2:p.K9X",
            "nonsense",
            "K601X",
        ),
        ("FUNCOTATION=[BRAF|NONSTOP|p.*767Y]", "missense", "*767Y"),
        ("FUNCOTATION=[BRAF|START_CODON_DEL|]", "missense", ""),
        ("FUNCOTATION=[BRAF|DE_NOVO_START_OUT_FRAME|]", "noncoding", ""),
        ("FUNCOTATION=[BRAF|THREE_PRIME_FLANK|]", "noncoding", ""),
        ("HGVSp_Short=<script>", "unknown", ""),
    ],
)
def test_each_annotator_gives_the_consequence_and_protein_change(vcf, info, consequence, protein):
    meta = '##INFO=<ID=CSQ,Description="Format: Allele|Consequence|HGVSp|Protein_position|Amino_acids">\n'
    meta += '##INFO=<ID=FUNCOTATION,Description="fields are: Gene|Gencode_34_variantClassification|Gencode_34_proteinChange">\n'
    found = read_cohort(vcf(in_braf(f"PASS | {info}"), meta=meta)).mutations
    assert (found.consequence.tolist(), found.protein.tolist()) == ([consequence], [protein])


@pytest.mark.parametrize(
    ("meta", "info"),
    [
        ("", "BCSQ=synonymous|B|T1|coding|-|600V|140453136A>G,missense|B|T1|coding|-|600V>600E|140453136A>T"),
        ("", "EFF=SYNONYMOUS_CODING(LOW||||1|B||C|T1|15|2),NON_SYNONYMOUS_CODING(MODERATE||||1|B||C|T1|15|1)"),
        (
            "##INFO=<ID=EFF,Description=\"Effects.Format: 'Effect ( Impact| Genotype [| ERRORS ] )' \">\n",
            "EFF=synonymous_variant(LOW|G),missense_variant(MODERATE|T)",
        ),
        ('##INFO=<ID=CSQ,Description="Format: Consequence|Allele">\n', "CSQ=synonymous_variant|G,missense_variant|T"),
    ],
)
def test_each_annotator_tells_a_lines_alleles_apart(vcf, meta, info):
    path = vcf([f"7 | {BRAF} | . | A | T,G | . | PASS | {info}"], meta=meta)
    assert [row[4:] for row in rows(path)] == [("G", "silent"), ("T", "missense")]
