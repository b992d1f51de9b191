"""A table as each caller and annotator writes it. A row that starts with + must be kept, and one with - must not."""

import gzip

import pytest
from mutation_files import BRAF, kept_in, marked, rows

from tfcancer import UserError

MAF = "Hugo_Symbol | Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele2 | Tumor_Sample_Barcode"
IN_MAF, PLAIN, IN_PLAIN = "BRAF | 7 | {} | A | T | b", "CHROM | POS | REF | ALT", "7 | {} | A | T"
ANNOVAR, IN_ANNOVAR = "Chr | Start | End | Ref | Alt | Func.refGene", "7 | {0} | {0} | A | T | exonic"


def otherinfo(count):
    return " | ".join(f"Otherinfo{number + 1}" for number in range(count))


# The first columns, their cells, and the further columns with each row's cells.
TABLES = {
    "GENIE": (MAF, IN_MAF, """Matched_Norm_Sample_Barcode | Mutation_Status | t_ref_count | t_alt_count | n_depth | gnomAD_AF
        + NORMAL |  | 70 | 30 |  | NA
        - NORMAL |  | 50 | 50 |  | 0.2
        - NORMAL | GERMLINE | 50 | 50 |  | """),
    "a pooled normal": (MAF, IN_MAF, """Matched_Norm_Sample_Barcode | t_ref_count | t_alt_count | gnomAD_AF
        + FFPEPOOLEDNORMAL | 70 | 30 | NA
        - FFPEPOOLEDNORMAL | 50 | 50 | 0.2"""),
    "MSK's uncalled rows": (MAF, IN_MAF, """Mutation_Status | t_ref_count | t_alt_count
        + SOMATIC | 70 | 30
        + UNKNOWN | 70 | 30
        - UNCALLED | 70 | 10"""),
    "the MAF's other statuses": (MAF, IN_MAF, """Mutation_Status | Validation_Status
        + Somatic | Untested
        - LOH | Untested
        - Post-transcriptional modification | Untested
        - Somatic | Redacted"""),
    "the GDC's own filter": (MAF, IN_MAF, """FILTER | GDC_FILTER | n_depth
        + PASS |  | 40
        + PASS | NonExonic | 40
        - panel_of_normals |  | 40"""),
    "vcf2maf, tumour only": (MAF, IN_MAF, """Matched_Norm_Sample_Barcode | Match_Norm_Seq_Allele1 | Match_Norm_Seq_Allele2 | t_depth | t_alt_count | AF | AFR_AF | FILTER
        + NORMAL | A | A | 100 | 30 |  |  | PASS
        - NORMAL | A | A | 100 | 50 | 0.3 | 0.3 | PASS
        - NORMAL | A | A | 100 | 50 |  |  | common_variant
        - NORMAL | A | A | 100 | 2 |  |  | PASS"""),
    "Funcotator": (MAF, IN_MAF, """Matched_Norm_Sample_Barcode | tumor_f | n_alt_count | gnomAD_exome_AF | gnomAD_exome_FILTER
        + __UNKNOWN__ | 0.3 |  | 1e-05 | RF
        - __UNKNOWN__ | 0.02 |  |  | NA
        - __UNKNOWN__ | 0.5 |  | 0.2 | PASS"""),
    "Oncotator": (MAF, IN_MAF, """i_judgement | i_tumor_f | i_n_alt_count | i_n_ref_count
        + KEEP | 0.03 | 0 | 50
        - REJECT | 0.3 | 0 | 50
        - KEEP | 0.5 | 25 | 25"""),
    "fractions of tumour and normal": (MAF, IN_MAF, """tumor_vaf | normal_vaf
        + 0.03 | 0
        - 0.5 | 0.48
        - 0 | 0"""),
    "percentages of tumour and normal": (MAF, IN_MAF, """Tumor VAF (%) | Normal VAF (%)
        + 30 | 0.9
        - 50 | 48"""),
    "Tempo": (MAF, IN_MAF, """t_var_freq | n_var_freq | n_depth
        + 0.03 | 0 | 50
        - 0.5 | 0.5 | 50"""),
    "percentages without a sign": (PLAIN, IN_PLAIN, """VAF
        + 31.5
        - 2.5
        - 0.8"""),
    "a spreadsheet's verdicts": (PLAIN, IN_PLAIN, """Filters | Origin
        + Pass | Somatic
        - LowDP | Somatic
        - Pass | Germline"""),
    "MuTect's call_stats": ("contig | position | context | ref_allele | alt_allele | tumor_name | normal_name", "7 | {} | TTCxCTG | A | T | b | a", """t_ref_count | t_alt_count | judgement
        + 97 | 3 | KEEP
        - 97 | 3 | REJECT"""),
    "VariantsToTable": (PLAIN, IN_PLAIN, """FILTER | NORMAL.GT | NORMAL.AD | TUMOR.GT | TUMOR.AD
        + PASS | A/A | 50,0 | A/T | 97,3
        - PASS | A/T | 25,25 | A/T | 50,50
        - PASS | A/A | 50,0 | A/A | 50,0"""),
    "SnpSift extractFields": (PLAIN, IN_PLAIN, """FILTER | ANN[0].EFFECT | GEN[0].AF
        + PASS | missense_variant | 0.3
        - PASS | missense_variant | 0.01"""),
    "bcftools query": ("# [1]CHROM | [2]POS | [3]REF | [4]ALT", IN_PLAIN, """[5]FILTER
        + PASS
        - weak_evidence"""),
    "a VCF saved without its header": ("CHROM | POS | ID | REF | ALT | QUAL", "7 | {} | . | A | T | .", """FILTER | INFO | FORMAT | NORMAL | TUMOR
        + PASS | SS=2 | GT:AD | 0/0:50,0 | 0/1:97,3
        - PASS | SS=1 | GT:AD | 0/1:25,25 | 0/1:50,50"""),
    "ANNOVAR, a pair": (ANNOVAR, IN_ANNOVAR, otherinfo(14) + """
        + 0.25 | . | 50 | 7 | 1 | . | A | T | . | PASS | . | GT:AD | 0/0:50,0 | 0/1:97,3
        - 0.25 | . | 50 | 7 | 1 | . | A | T | . | LowEVS | . | GT:AD | 0/0:50,0 | 0/1:97,3
        - 0.5 | . | 50 | 7 | 1 | . | A | T | . | PASS | . | GT:AD | 0/1:25,25 | 0/1:50,50"""),
    "ANNOVAR's gnomad211": (ANNOVAR, IN_ANNOVAR, """AF | AF_popmax | AF_male | AF_raw
        + . | . | . | .
        + 1e-05 | 2e-05 | 1e-05 | 1e-05
        - 0.3 | 0.4 | 0.3 | 0.3"""),
    "ANNOVAR's other databases": (ANNOVAR, IN_ANNOVAR, """esp6500siv2_all | PopFreqMax | Kaviar_AF
        + . | . | .
        - 0.2 | . | .
        - . | 0.2 | .
        - . | . | 0.2"""),
    "VarScan's table": ("chrom | position | ref | var", IN_PLAIN, """normal_reads1 | normal_reads2 | normal_var_freq | normal_gt | tumor_reads1 | tumor_reads2 | tumor_var_freq | tumor_gt | somatic_status
        + 50 | 0 | 0% | A | 97 | 3 | 3% | W | Somatic
        - 25 | 25 | 50% | W | 0 | 50 | 100% | T | LOH
        - 0 | 50 | 100% | T | 25 | 25 | 50% | W | Unknown
        - 50 | 0 | 0% | A | 90 | 10 | 10% | W | IndelFilter"""),
    "ICGC": ("icgc_sample_id | chromosome | chromosome_start | reference_genome_allele | mutated_from_allele | mutated_to_allele", "b | 7 | {} | A | A | T", """matched_icgc_sample_id | total_read_count | mutant_allele_read_count | verification_status
        + a | 100 | 3 | not tested
        - a | 100 | 30 | tested and found to be false"""),
    "COSMIC": ("GENE_SYMBOL | SAMPLE_NAME | CHROMOSOME | GENOME_START | GENOMIC_WT_ALLELE | GENOMIC_MUT_ALLELE", "BRAF | b | 7 | {} | A | T", """MUTATION_SOMATIC_STATUS
        + Confirmed somatic variant
        - Reported in another sample as germline"""),
    "dNdScv": ("sampleID | chr | pos | ref | mut", "b | 7 | {} | A | T", "note\n+ x"),
    "SigProfiler": ("Project | Sample | ID | Genome | mut_type | chrom | pos_start | pos_end | ref | alt", "p | b | . | GRCh37 | SNP | 7 | {0} | {0} | A | T", """Type
        + SOMATIC
        - GERMLINE"""),
    "cBioPortal's download": ("Gene | Sample ID | Chromosome | Start Pos | End Pos | Ref | Var", "BRAF | b | 7 | {0} | {0} | A | T", """MS | Allele Freq (T) | Variant Reads (Normal) | Ref Reads (Normal)
        + Somatic | 0.03 | 0 | 50
        - Germline | 0.5 |  | NA
        - . | 0.5 | 25 | 25"""),
    "Torrent Suite's alleles": ("Chrom | Position | Ref | Variant", IN_PLAIN, """Allele Call | Filter | Frequency | Allele Source
        + Heterozygous | - | 31.5 | Hotspot
        - Absent | - | 0 | Hotspot
        - No Call | - | 12 | Hotspot"""),
    "Sanger's flat files": ("Sample | Normal | Chrom | Pos | Ref | Alt", "b | a | 7 | {} | A | T", """Filter | PM-Norm | PM-Tum
        + PASS | 0 | 0.03
        - UM | 0 | 0.3"""),
    "PureCN's variants": ("Sampleid | chr | start | end | REF | ALT", "b | 7 | {0} | {0} | A | T", """ML.SOMATIC | AR
        + TRUE | 0.3
        - FALSE | 0.5"""),
    "DepMap": ("Chrom | Pos | Ref | Alt", IN_PLAIN, """AF | RefCount | AltCount | GT | ModelID | GnomadeAF
        + 0.3 | 70 | 30 | 0/1 | ACH-1 | NA
        - 0.5 | 50 | 50 | 0/1 | ACH-1 | 0.2"""),
    "a GRanges": ("seqnames | start | end | width | strand | REF | ALT", "chr7 | {0} | {0} | 1 | * | A | T", "FILTER\n+ PASS\n- LowQual"),
    "expression beside the calls": (PLAIN, IN_PLAIN, """TPM | TF | Tumor RNA VAF | Allele Frequency
        + 0 | 0 | 0 | 0.0001
        + 0.02 | 0.02 | 0.01 | 0.0001"""),
    "a VCF's sample columns alone": (PLAIN, IN_PLAIN, """Filter | NORMAL | TUMOR
        + OK | 0/0:30,0 | 0/1:20,10
        + OK | 0/0:30,0 | 0/1:22,10"""),
    "R's TRUE for T": (PLAIN, "7 | {} | A | TRUE", "note\n+ x"),
    "a column of passes": (PLAIN, IN_PLAIN, """Passed Filters | Status
        + TRUE | reviewed
        - FALSE | reviewed
        - TRUE | Artifact"""),
    "VariantsToTable of one sample": (PLAIN, IN_PLAIN, """b.AD | gnomAD.AF
        + 70,30 | 0.0001
        - 99,1 | 0.0001"""),
    "a genotype of the reference": (PLAIN, IN_PLAIN, """GT | DP
        + 0/1 | 50
        - 0/0 | 50"""),
}  # fmt: skip


def table_text(name):
    first, cells, rest = TABLES[name]
    header, body = rest.split("\n", 1)
    ends, kept = marked(body)
    lines = [f"{cells.format(BRAF + number)} | {end}\n" for number, end in enumerate(ends)]
    return f"{first} | {header}\n" + "".join(lines), kept


@pytest.mark.parametrize(("start", "end"), [(BRAF, BRAF), (BRAF - 1, BRAF)])
def test_a_substitutions_end_shows_whether_starts_count_from_zero(write, start, end):
    path = write(
        "p.tsv", f"chrom | start | end | ref | alt\n7 | {start} | {end} | A | T\n7 | {BRAF + 9} | {BRAF + 9} | - | G\n"
    )
    assert [row[2:5] for row in rows(path)] == [(BRAF, "A", "T"), (BRAF + 9, "-", "G")]


@pytest.mark.parametrize("header", ["Tumor_Sample_ID", "specimen_id", "ModelID", "Subject"])
def test_a_cohorts_tumours_stay_apart(write, header):
    path = write("p.tsv", f"{header} | {PLAIN}\na | 7 | {BRAF} | A | T\nb | 7 | {BRAF} | A | T\n")
    assert [row[0] for row in rows(path)] == ["a", "b"]


def test_a_table_aligned_with_spaces_is_refused_for_that(write):
    with pytest.raises(UserError, match="tabs, not spaces"):
        rows(write("p.txt", f"chromosome position  ref alt\n7          {BRAF} A   T\n"))


@pytest.mark.parametrize("source", TABLES)
def test_a_table(write, source):
    text, kept = table_text(source)
    assert kept_in(write("calls.tsv", text)) == kept


@pytest.mark.parametrize("source", TABLES)
def test_a_table_as_gzipped_csv_from_windows(tmp_path, source):
    text, kept = table_text(source)
    lines = [",".join(f'"{cell}"' for cell in line.split(" | ")) + "\r\n" for line in text.splitlines()]
    (tmp_path / "calls.csv.gz").write_bytes(gzip.compress("".join(lines).encode("utf-8-sig")))
    assert kept_in(tmp_path / "calls.csv.gz") == kept
