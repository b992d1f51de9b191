"""What the tests of VCFs and mutation tables share."""

from tfcancer import read_cohort
from tfcancer.readers.detect import read_file

HEADER = "##fileformat=VCFv4.2\n##contig=<ID=1,length=249250621>\n"
COLUMNS = "#CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO"
BRAF = 140453136


def rows(*paths, **options):
    return list(read_cohort(*paths, **options).mutations.drop(columns="protein").itertuples(index=False, name=None))


def outcome(path, **options):
    """How many calls are kept, and why the others are not."""
    reading = read_file(path, **options)
    return len(reading.table), dict(reading.dropped)


def vcf_text(records, samples="", meta=""):
    return f"{HEADER}{meta}{COLUMNS}{samples and ' | FORMAT | ' + samples}\n" + "".join(f"{one}\n" for one in records)


def in_braf(*ends):
    """Records of A>T at successive positions, given from FILTER on."""
    return [f"7 | {BRAF + number} | . | A | T | . | {end}" for number, end in enumerate(ends)]


MAF = """
Hugo_Symbol | Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele2 | Variant_Classification | Tumor_Sample_Barcode
BRAF | 7 | 140453136 | A | T | Missense_Mutation | 007
TP53 | 17 | 7577121 | GC | - | Frame_Shift_Del | 007
ATRX | X | 76938000 | - | TTT | In_Frame_Ins | NA
"""
ROWS = [
    ("007", 7, 140453136, "A", "T", "missense"),
    ("007", 17, 7577121, "GC", "-", "frameshift"),
    ("NA", 23, 76938000, "-", "TTT", "inframe"),
]


def marked(text):
    """Rows without their marks, and the positions of those to keep."""
    lines = [line.lstrip() for line in text.splitlines() if line.strip()]
    return [line[2:] for line in lines], [BRAF + number for number, line in enumerate(lines) if line[0] == "+"]


def kept_in(path):
    cohort = read_cohort(path)
    assert len(cohort) == 1
    return cohort.mutations.position.tolist()
