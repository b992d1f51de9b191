"""What the tests of studies and folders share."""

MAF = "Tumor_Sample_Barcode | Chromosome | Start_Position | Reference_Allele | Tumor_Seq_Allele2\n"
BRAF = " | 7 | 140453136 | A | T\n"
SEG = "ID | chrom | loc.start | loc.end | seg.mean\n"
NINE = " | 9 | 1 | 141000000 | -0.5\n"
VCF = "##fileformat=VCFv4.2\n##reference=GRCh37\n#CHROM | POS | ID | REF | ALT | QUAL | FILTER | INFO\n"


def rows(table, *columns):
    return (table[list(columns)] if columns else table).to_numpy().tolist()
