"""A VCF as each caller writes it. A record that starts with + must be kept, and one with - must not."""

import gzip

import pytest
from mutation_files import in_braf, kept_in, marked, vcf_text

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
