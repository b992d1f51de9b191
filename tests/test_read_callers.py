"""Calls as each caller and annotator writes them. A row that starts with + must be kept, and one with - must not."""

import gzip

import pytest
from mutation_files import BRAF, in_braf, rows, vcf_text

from tfcancer import UserError, read_cohort
from tfcancer.readers.streams import held

DRAGEN = '##DRAGENCommandLine=<ID=dragen,Version="SW: 4.2",CommandLineOptions="{}">\n'
OCTOPUS = '##octopus=<version=0.7.4,command="octopus -R r.fa -I a.bam -C cancer{}">\n##INFO=<ID=SOMATIC,Number=0>\n'
STRELKA, CAVEMAN = "DP:FDP:SDP:SUBDP:AU:CU:GU:TU", "GT:FAZ:FCZ:FGZ:FTZ:RAZ:RCZ:RGZ:RTZ:PM"
CGP_PINDEL, ION = "GT:PP:NP:PB:NB:PD:ND:PR:NR:PU:NU", "GT:GQ:DP:FDP:RO:FRO:AO:FAO:AF"
CSQ = '##INFO=<ID=CSQ,Number=.,Type=String,Description="From Ensembl VEP. Format: Allele|Consequence|SYMBOL|{}">\n'
FUNCOTATION = '##INFO=<ID=FUNCOTATION,Number=A,Type=String,Description="Funcotation fields are: {}">\n'
PAIR = "NORMAL | TUMOR"

# The header's lines, the sample columns, and records of A>T from FILTER on.
VCFS = {
    "Mutect2, tumour only": ("##source=Mutect2\n##tumor_sample=a\n", "a", """
        + PASS | POPAF=7.3;TLOD=40 | GT:AD:AF | 0/1:60,20:0.25
        - PASS | POPAF=1.2;TLOD=40 | GT:AD:AF | 0/1:60,20:0.25
        - germline;haplotype | POPAF=7.3 | GT:AD:AF | 0/1:40,40:0.5
        - PASS | POPAF=7.3 | GT:AD:AF | 0/1:990,10:0.01"""),
    "MuTect 1": ('##GATKCommandLine=<ID=MuTect,CommandLineOptions="tumor_sample_name=b normal_sample_name=a">\n', "b | a", """
        + PASS | SOMATIC;VT=SNP | GT:AD:BQ:DP:FA:SS | 0/1:97,3:30:100:0.03:2 | 0:50,0:.:50:0.00:0
        - REJECT | . | GT:AD:BQ:DP:FA | 0/1:60,3:30:63:0.04 | 0:50,0:.:50:0.00"""),
    "MuTect 1 without a normal": ("", "none | a", """
        + PASS | SOMATIC;VT=SNP | GT:AD:BQ:DP:FA:SS | 0:0,0:.:0:0.00:0 | 0/1:70,30:30:100:0.3:2
        - PASS | SOMATIC;gnomAD_AF=0.3 | GT:AD:BQ:DP:FA:SS | 0:0,0:.:0:0.00:0 | 0/1:50,50:30:100:0.5:2"""),
    "MuTect2 of GATK 3": ("##SAMPLE=<ID=NORMAL,SampleName=a>\n##SAMPLE=<ID=TUMOR,SampleName=b>\n", "TUMOR | NORMAL", """
        + PASS | NLOD=9;TLOD=8 | GT:AD:AF | 0/1:97,3:0.03 | 0/0:50,0:0.00
        - alt_allele_in_normal | NLOD=2 | GT:AD:AF | 0/1:97,3:0.03 | 0/0:50,2:0.04"""),
    "Strelka2": ("##source=strelka\n", PAIR, f"""
        + PASS | SOMATIC;NT=ref | {STRELKA} | 50:0:0:0:50,50:0,0:0,0:0,0 | 99:0:0:0:96,96:0,0:0,0:3,3
        - LowEVS | SOMATIC;NT=ref | {STRELKA} | 50:0:0:0:50,50:0,0:0,0:0,0 | 99:0:0:0:96,96:0,0:0,0:3,3
        - PASS | SOMATIC;NT=het | {STRELKA} | 50:0:0:0:25,25:0,0:0,0:25,25 | 99:0:0:0:50,50:0,0:0,0:49,49"""),
    "VarScan": ("##source=VarScan2\n", PAIR, """
        + PASS | SOMATIC;SS=2 | GT:GQ:DP:RD:AD:FREQ | 0/0:.:50:50:0:0% | 0/1:.:50:40:10:20%
        - PASS | SS=3 | GT:GQ:DP:RD:AD:FREQ | 0/1:.:50:25:25:50% | 1/1:.:50:2:48:96%
        - PASS | SS=5 | GT:GQ:DP:RD:AD:FREQ | 1/1:.:50:0:50:100% | 0/1:.:50:25:25:50%"""),
    "VarScan, one sample": ("##source=VarScan2\n", "Sample1", """
        + PASS | ADP=99 | GT:DP:RD:AD:FREQ | 0/1:100:80:20:20%
        - PASS | ADP=99 | GT:DP:RD:AD:FREQ | 0/1:1000:991:9:0.9%
        - PASS | ADP=99 | GT:DP:RD:AD:FREQ | 0/1:1000:975:25:2,5%"""),
    "VarDict": ("##source=VarDict_v1.8.2\n", "b | b-match", """
        + PASS | STATUS=StrongSomatic;SAMPLE=b | GT:DP:VD:AD:RD:AF | 0/1:99:20:79,20:40,39:0.2 | 0/0:50:0:50,0:25,25:0
        + PASS | STATUS=LikelySomatic;SAMPLE=b | GT:DP:VD:AD:RD:AF | 0/1:99:20:79,20:40,39:0.2 | 0/1:99:1:98,1:49,49:0.01
        - PASS | STATUS=Germline;SAMPLE=b | GT:DP:VD:AD:RD:AF | 0/1:99:50:49,50:25,24:0.5 | 0/1:50:25:25,25:12,13:0.5
        - PASS | STATUS=AFDiff;SAMPLE=b | GT:DP:VD:AD:RD:AF | 0/1:99:50:49,50:25,24:0.5 | 0/1:50:9:41,9:20,21:0.18"""),
    "VarDict, cut to the tumour": ("", "b", """
        + PASS | STATUS=StrongSomatic | GT:DP:VD:AF | 0/1:100:3:0.03
        - PASS | STATUS=AFDiff | GT:DP:VD:AF | 0/1:100:50:0.5
        - PASS | STATUS=StrongLOH | GT:DP:VD:AF | 1/1:100:99:0.99"""),
    "MuSE": ('##TUMOR="Sample=b,File=b.bam"\n##NORMAL="Sample=a,File=a.bam"\n', "TUMOR | NORMAL", """
        + Tier4 | SOMATIC | GT:DP:AD:BQ:SS | 0/1:99:96,3:30,30:2 | 0/0:50:50,0:30,0:.
        - Tier5 | SOMATIC | GT:DP:AD:BQ:SS | 0/1:99:96,3:30,30:2 | 0/0:50:50,0:30,0:."""),
    "LoFreq, one sample": ("##source=lofreq call -f r.fa a.bam\n", "", """
        + PASS | DP=100;AF=0.2;SB=0;DP4=40,40,10,10
        - PASS | DP=1000;AF=0.01;SB=0;DP4=495,495,5,5"""),
    "SomaticSniper": ("", PAIR, """
        + . | . | GT:DP:DP4:BCOUNT:SS | 0/0:40:20,20,0,0:40,0,0,0:0 | 0/1:40:15,15,5,5:30,0,0,10:2
        - . | . | GT:DP:DP4:BCOUNT:SS | 0/1:40:10,10,10,10:20,0,0,20:1 | 1/1:40:0,0,20,20:0,0,0,40:3"""),
    "DeepSomatic": ('##FILTER=<ID=GERMLINE,Description="Non somatic variants">\n##DeepVariant_version=1.6.1\n', "b", """
        + PASS | . | GT:GQ:DP:AD:VAF:PL | 1/1:30:100:97,3:0.03:30,40,0
        - GERMLINE | . | GT:GQ:DP:AD:VAF:PL | 0/0:30:100:50,50:0.5:30,0,40
        - RefCall | . | GT:GQ:DP:AD:VAF:PL | 0/0:30:100:90,10:0.1:0,30,40"""),
    "DeepSomatic, tumour only": ("##FILTER=<ID=GERMLINE>\n##FILTER=<ID=PON>\n##DeepVariant_version=1.8.0\n", "b", """
        + PASS | . | GT:AD:VAF | 1/1:70,30:0.3
        - PASS | gnomAD_AF=0.2 | GT:AD:VAF | 1/1:50,50:0.5"""),
    "ClairS": ("##source=ClairS\n", "SAMPLE", """
        + PASS | H | GT:GQ:DP:AF:AD:NAF:NDP:NAD | 0/1:20:100:0.03:97,3:0:40:40,0
        - Germline | H | GT:GQ:DP:AF:AD:NAF:NDP:NAD | 0/1:20:100:0.5:50,50:0.5:40:20,20
        - PASS | H | GT:GQ:DP:AF:AD:NAF:NDP:NAD | 0/1:20:100:0.5:50,50:0.5:40:20,20"""),
    "ClairS-TO": ("##source=ClairS-TO\n", "SAMPLE", """
        + PASS | Verdict_Somatic | GT:DP:AF:AD | 0/1:100:0.3:70,30
        - NonSomatic | PoN_1 | GT:DP:AF:AD | 0/1:100:0.5:50,50
        - LowQual | Verdict_Germline | GT:DP:AF:AD | 0/1:100:0.5:50,50
        - PASS | gnomAD_AF=0.1 | GT:DP:AF:AD | 0/1:100:0.5:50,50"""),
    "SAGE": ("##sageVersion=3.4\n", "COLO829R | COLO829T", """
        + PASS | TIER=HOTSPOT | GT:AD:AF:DP | 0/0:50,0:0:50 | 0/1:97,3:0.03:100
        + PASS | TIER=PANEL | GT:AD:AF:DP | ./.:50,0:0:50 | ./.:70,30:0.3:100
        - PON | TIER=LOW_CONFIDENCE | GT:AD:AF:DP | 0/0:50,0:0:50 | 0/1:70,30:0.3:100"""),
    "DRAGEN, tumour only": (DRAGEN.format("--tumor-fastq-list t.csv --enable-variant-caller true"), "b", """
        + PASS | SOMATIC;GermlineStatus=Somatic | GT:SQ:AD:AF | 0/1:60:70,30:0.3
        + PASS | GermlineStatus=Somatic_Putative_DB | GT:SQ:AD:AF | 0/1:60:70,30:0.3
        - PASS | GermlineStatus=Germline_Proxi | GT:SQ:AD:AF | 0/1:60:50,50:0.5
        - PASS | SOMATIC;gnomAD_AF=0.2 | GT:SQ:AD:AF | 0/1:60:70,30:0.3
        - PASS | SOMATIC | GT:SQ:AD:AF | 0/1:20:990,10:0.01"""),
    "DRAGEN, a pair": (DRAGEN.format("--RGSM a --RGSM-tumor b --tumor-fastq1 t.fq -1 n.fq"), "a | b", """
        + PASS | DP=150 | GT:SQ:AD:AF | 0/0:0:50,0:0 | 0/1:60:97,3:0.03
        - weak_evidence | DP=150 | GT:SQ:AD:AF | 0/0:0:50,0:0 | 0/1:2:97,3:0.03"""),
    "DRAGEN, a pair cut to the tumour": (DRAGEN.format("--bam-input n.bam --tumor-bam-input t.bam"), "b", """
        + PASS | DP=150 | GT:SQ:AD:AF | 0/1:60:97,3:0.03"""),
    "Octopus, tumour only": (OCTOPUS.format(""), "b", """
        + PASS | AC=1;SOMATIC | GT:DP:MAP_HF:FT | 0|0|1:68:0.4,0.4,0.2:PASS
        - PASS | AC=1 | GT:DP:FT | 0|1:68:PASS
        - PASS | SOMATIC;gnomAD_AF=0.2 | GT:DP:FT | 0|0|1:68:PASS"""),
    "Octopus, a pair": (OCTOPUS.format(" --normal-sample a"), "a | b", """
        + PASS | SOMATIC | GT:AD:AF:FT | 0|0:62,.:1,.:PASS | 0|0|1:97,3:0.97,0.03:PASS
        - PASS | AC=2 | GT:AD:AF:FT | 1|0:35,31:0.53,0.47:PASS | 1|0:10,84:0.1,0.9:PASS"""),
    "CaVEMan": ("##SAMPLE=<ID=NORMAL,SampleName=PD1b>\n##SAMPLE=<ID=TUMOUR,SampleName=PD1a>\n", "NORMAL | TUMOUR", f"""
        + PASS | MP=1.0e+00 | {CAVEMAN} | 0|0:20:0:0:0:20:0:0:0:0.0e+00 | 0|1:48:0:0:2:48:0:0:2:4.0e-02
        - MNP;UM | MP=1.0e+00 | {CAVEMAN} | 0|0:20:0:0:0:20:0:0:0:0.0e+00 | 0|1:48:0:0:2:48:0:0:2:4.0e-02
        - PASS | MP=9.0e-01 | {CAVEMAN} | 0|0:12:0:0:8:12:0:0:8:4.0e-01 | 0|1:25:0:0:25:25:0:0:25:5.0e-01"""),
    "cgpPindel": ("", "NORMAL | TUMOUR", f"""
        + PASS | PC=D | {CGP_PINDEL} | ./.:0:0:0:0:20:20:20:20:0:0 | ./.:5:5:4:4:20:20:21:21:5:5
        - F010 | PC=D | {CGP_PINDEL} | ./.:0:0:0:0:20:20:20:20:0:0 | ./.:5:5:4:4:20:20:21:21:5:5
        - PASS | PC=D | {CGP_PINDEL} | ./.:9:9:9:9:20:20:20:20:9:9 | ./.:5:5:4:4:20:20:21:21:5:5"""),
    "SomaticSeq": ("", PAIR, """
        + PASS | SOMATIC;MVSDULK=1,1,1,1,1,1,1 | GT:DP4:VAF | 0/0:25,25,0,0:0 | 0/1:48,48,2,2:0.04
        - LowQual | MVSDULK=1,0,0,0,0,0,0 | GT:DP4:VAF | 0/0:25,25,0,0:0 | 0/1:48,48,2,2:0.04
        - REJECT | MVSDULK=0,0,0,0,0,0,0 | GT:DP4:VAF | 0/0:25,25,0,0:0 | 0/1:48,48,2,2:0.04"""),
    "Ion Torrent": ('##source="tvc 5.12 - Torrent Variant Caller"\n', "b", f"""
        + PASS | AF=0.2 | {ION} | 0/1:99:1000:1000:800:800:200:200:0.2
        - PASS | AF=0;HS | {ION} | 0/0:99:1000:1000:999:1000:1:0:0
        - NOCALL | AF=0.2;HS | {ION} | ./.:0:10:10:8:8:2:2:0.2
        - PASS | AF=0.06;HS | {ION} | 0/0:9:50:50:47:47:3:3:0.06
        - PASS | AF=0.02 | {ION} | 0/1:99:1000:1000:980:980:20:20:0.02"""),
    "Pisces": ("##source=Pisces 5.2\n", "b.bam", """
        + PASS | DP=500 | GT:GQ:AD:DP:VF | 0/1:100:400,100:500:0.2
        - PASS | DP=500 | GT:GQ:AD:DP:VF | 0/1:100:490,10:500:0.02
        - PASS | DP=500;AF1000G=0.21 | GT:GQ:AD:DP:VF | 0/1:100:250,250:500:0.5"""),
    "FreeBayes through bcbio": ("##SAMPLE=<ID=b,Genomes=Tumor>\n##SAMPLE=<ID=a,Genomes=Germline>\n", "a | b", """
        + PASS | SOMATIC | GT:DP:RO:AO | 0/0:50:50:0 | 0/1:100:80:20
        - REJECT | . | GT:DP:RO:AO | 0/1:50:25:25 | 0/1:100:50:50"""),
    "Platypus": ("", PAIR, """
        + PASS | . | GT:NR:NV | 0/0:50:0 | 0/1:100:20
        - PASS | . | GT:NR:NV | 0/0:50:20 | 0/1:100:50"""),
    "SvABA's indels": ("##source=svaba(v1.1.0) run -t /d/b.bam -n /d/a.bam\n", "/d/a.bam | /d/b.bam", """
        + PASS | SPAN=1 | GT:AD:DP | 0/0:0:40 | 0/1:12:60"""),
    "TNscope": ('##SentieonCommandLine.TNscope=<ID=TNscope,CommandLine="driver --tumor_sample b --normal_sample a">\n', "b | a", """
        + PASS | NLOD=9 | GT:AD:AF | 0/1:97,3:0.03 | 0/0:50,0:0"""),
    "Foundation Medicine": ("", "", """
        + PASS | depth=500;af=0.31
        - PASS | depth=500;af=0.01"""),
    "NYGC": ("", "b--normal | b--tumor", """
        + PASS | HighConfidence | AD:DP:AF | 50,0:50:0 | 97,3:100:0.03"""),
    "VEP's frequencies": (CSQ.format("AF|gnomADe_AF|MAX_AF"), "b", """
        + PASS | CSQ=T|missense_variant|BRAF||| | GT:AD | 0/1:70,30
        - PASS | CSQ=T|missense_variant|BRAF|0.3|| | GT:AD | 0/1:70,30
        - PASS | CSQ=T|missense_variant|BRAF||0.3| | GT:AD | 0/1:70,30
        - PASS | CSQ=T|missense_variant|BRAF||0.2&0.3| | GT:AD | 0/1:70,30"""),
    "Funcotator's frequencies": (FUNCOTATION.format("Gencode_34_hugoSymbol|Gencode_34_variantClassification|gnomAD_exome_AF"), "b", """
        + PASS | FUNCOTATION=[BRAF|MISSENSE|] | GT:AD | 0/1:70,30
        - PASS | FUNCOTATION=[BRAF|MISSENSE|2.1e-01] | GT:AD | 0/1:70,30"""),
    "frequencies from other annotators": ("", "b", """
        + PASS | AF=0.5;gnomAD_AN=1000;gnomad_nhomalt=3;dbNSFP_ExAC_AC=4 | GT:AD | 0/1:70,30
        - PASS | dbNSFP_ExAC_AF=0.3 | GT:AD | 0/1:70,30
        - PASS | dbNSFP_1000Gp3_AF=0.3 | GT:AD | 0/1:70,30
        - PASS | GNOMADAF_popmax=0.3 | GT:AD | 0/1:70,30
        - PASS | AF_EXAC=0.3 | GT:AD | 0/1:70,30
        - PASS | max_aaf_all=0.3 | GT:AD | 0/1:70,30
        - PASS | ALL.sites.2015_08=0.3 | GT:AD | 0/1:70,30"""),
    "a pooled normal": ("", "FFPEPOOLEDNORMAL | b", """
        + PASS | . | GT:AD | 0/0:50,0 | 0/1:70,30
        - PASS | gnomAD_AF=0.02 | GT:AD | 0/0:50,0 | 0/1:50,50"""),
    "a mark for inherited calls": ("", "b", """
        + PASS | DP=99 | GT:AD | 0/1:70,30
        - PASS | GERMLINE | GT:AD | 0/1:50,50"""),
    "a normal called germline": ("", "p1_germline | p1_relapse", """
        + PASS | . | GT:AD | 0/0:50,0 | 0/1:97,3
        - PASS | . | GT:AD | 0/1:25,25 | 0/1:50,50"""),
    "plasma and buffy coat": ("", "p1_cfDNA | p1_buffy", """
        + PASS | . | GT:AD | 0/1:990,10 | 0/0:500,0"""),
}  # fmt: skip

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


def marked(text):
    """Rows without their marks, and the positions of those to keep."""
    lines = [line.lstrip() for line in text.splitlines() if line.strip()]
    return [line[2:] for line in lines], [BRAF + number for number, line in enumerate(lines) if line[0] == "+"]


def table_text(name):
    first, cells, rest = TABLES[name]
    header, body = rest.split("\n", 1)
    ends, kept = marked(body)
    lines = [f"{cells.format(BRAF + number)} | {end}\n" for number, end in enumerate(ends)]
    return f"{first} | {header}\n" + "".join(lines), kept


def kept_in(path):
    cohort = read_cohort(path)
    assert len(cohort) == 1
    return cohort.mutations.position.tolist()


@pytest.mark.parametrize("caller", VCFS)
def test_a_callers_vcf(write, caller):
    meta, samples, records = VCFS[caller]
    ends, kept = marked(records)
    assert kept_in(write("calls.vcf", vcf_text(in_braf(*ends), samples, meta))) == kept


@pytest.mark.parametrize("caller", VCFS)
def test_a_callers_vcf_gzipped_in_a_pipe(caller):
    meta, samples, records = VCFS[caller]
    ends, kept = marked(records)
    text = vcf_text(in_braf(*ends), samples, meta).replace(" | ", "\t")
    assert kept_in(held("stdin", gzip.compress(text.encode()))) == kept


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


@pytest.mark.parametrize("names", ["adjacent_nontumor | p_tumor", "P-01-N01-IM6 | P-01-T01-IM6", "n_p1.bam | t_p1.bam"])
def test_further_names_of_a_pair(write, names):
    cohort = read_cohort(write("p.vcf", vcf_text(in_braf("PASS | . | GT:AD | 0/0:50,0 | 0/1:97,3"), names)))
    assert (cohort.samples["sample"].tolist(), len(cohort.mutations)) == (names.split(" | ")[1:], 1)


def test_initials_that_the_calls_contradict_are_asked_about(write):
    with pytest.raises(UserError, match="--tumour"):
        rows(write("p.vcf", vcf_text(in_braf("PASS | . | GT:AD | 0/0:50,0 | 0/1:97,3"), "t_p1 | n_p1")))


def test_a_table_aligned_with_spaces_is_refused_for_that(write):
    with pytest.raises(UserError, match="tabs, not spaces"):
        rows(write("p.txt", f"chromosome position  ref alt\n7          {BRAF} A   T\n"))


MERGED = "##tumor_sample={}\n##bcftools_mergeCommand=merge 1.vcf.gz 2.vcf.gz\n"


def test_a_merged_header_names_only_its_first_tumour(write):
    records = in_braf("PASS | . | GT:AD | 0/1:70,30 | ./.:.", "PASS | . | GT:AD | 0/1:70,30 | 0/1:60,40")
    found = rows(write("all.vcf", vcf_text(records, "a | b", MERGED.format("a"))))
    assert [(row[0], row[2]) for row in found] == [("a", BRAF), ("a", BRAF + 1), ("b", BRAF + 1)]


def test_merged_pairs_go_by_their_names_or_are_asked_about(write):
    records = in_braf("PASS | . | GT:AD | 0/0:50,0 | 0/1:70,30 | 0/0:50,0 | 0/1:97,3")
    meta = "##normal_sample=p1_N\n" + MERGED.format("p1_T")
    found = rows(write("all.vcf", vcf_text(records, "p1_N | p1_T | p2_N | p2_T", meta)))
    assert [row[0] for row in found] == ["p1_T", "p2_T"]
    with pytest.raises(UserError, match="--tumour"):
        rows(write("all.vcf", vcf_text(records, "p1_N | p1_T | c | d", meta)))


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
