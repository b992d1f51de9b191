"""Panels by name and from files, and the sites of biopsies."""

import pandas as pd
import pytest

from tfcancer.cohort.sites import BIOPSY_SITES
from tfcancer.errors import UserError
from tfcancer.genome.genes import TERT_PROMOTER, genes
from tfcancer.genome.panels import PANELS, panel_genes
from tfcancer.readers.clinical.assays import OTHER_NAMES, assay_named, settle_assays
from tfcancer.readers.clinical.sites import biopsy_site
from tfcancer.readers.regions import read_panel


def test_built_in_panels_have_our_symbols():
    assert {gene for name in PANELS for gene in panel_genes(name)} - set(genes().symbol) == {TERT_PROMOTER}
    assert [len(panel_genes(name)) for name in ("IMPACT341", "IMPACT410")] == [342, 411]
    assert set(panel_genes("IMPACT410")) < set(panel_genes("IMPACT468"))
    assert set(OTHER_NAMES) - set(PANELS) == {"exome", "genome"}


def test_assays_by_the_names_that_people_use():
    names = ["MSK-IMPACT 505", "F1CDx", "TruSight Oncology 500", "Guardant360", "WES"]
    assert list(map(assay_named, names)) == ["IMPACT505", "FoundationOne_CDx", "TSO500", "GUARDANT_73", "exome"]
    with pytest.raises(UserError, match=r"Did you mean .*IMPACT468"):
        assay_named("MSK-IMPACT")


@pytest.mark.parametrize(
    ("stated", "given", "expected"),
    [
        (["", ""], ["genes.txt"], ["genes.txt", "genes.txt"]),
        (["WES", "Ours", ""], ["genes.txt"], ["exome", "genes.txt", "genes.txt"]),
        (["Lung", "Colon", ""], ["lung.txt"], ["lung.txt", "", ""]),
        (["Lung", "Colon"], ["data_gene_panel_colon.txt", "lung.bed"], ["lung.bed", "data_gene_panel_colon.txt"]),
        (["TSO500", "IMPACT341"], ["TSO500"], ["TSO500", "IMPACT341"]),
        (["Lung", "Colon"], ["genes.txt"], None),
        (["", ""], ["lung.txt", "colon.txt"], None),
    ],
)
def test_a_panel_goes_only_to_its_own_samples(stated, given, expected):
    arguments = pd.Series(stated), dict.fromkeys(given, ("KRAS",)), None, given
    if expected:
        assert settle_assays(*arguments).tolist() == expected
    else:
        with pytest.raises(UserError, match="not clear which samples"):
            settle_assays(*arguments)


@pytest.mark.parametrize(
    "text",
    [
        "TP53\nEGFR\nKRAS\n",
        "tp53, egfr, kras",
        "TP53 EGFR\nKRAS\n",
        "MET and other large genes\nTP53\nEGFR (all exons)\nKRAS*\n",
        "Gene,Note\nTP53,SET\nEGFR,met in a large set\nKRAS,\n",
        "TP53,the rest\nEGFR,A LARGE SET OF EXONS\nKRAS,met\n",
        "TP53 tumor protein\nEGFR large set\nKRAS was met\n",
        "1 | TP53 | chr17\n2 | EGFR | chr7\n3 | KRAS | chr12\n",
        "stable_id: X\ndescription: a LARGE SET\ngene_list: TP53 | EGFR | KRAS\n",
    ],
)
def test_a_panel_gains_no_gene_from_prose(write, text):
    assert read_panel(write("panel.txt", text)).table.gene.tolist() == ["EGFR", "KRAS", "TP53"]


def test_a_panel_in_another_encoding_is_refused(tmp_path):
    for encoding in ("utf-16", "utf-16-le"):
        (tmp_path / "panel.txt").write_text("TP53\nBRAF\nATM\n", encoding)
        with pytest.raises(UserError, match="UTF-8"):
            read_panel(tmp_path / "panel.txt")


@pytest.mark.parametrize(
    ("site", "texts"),
    [
        ("lymph node", "Pelvic lymph node | Distant LN | Left axilla | node, station 7"),
        ("peritoneum", "Intra-Abdominal | omental cake | Ascites | Colonic serosa"),
        ("soft tissue", "Retroperitoneum | Chest wall | Subcutaneous tissue, back"),
        ("bone", "Pelvic bone | L4 vertebral body | Femoral head"),
        ("lung", "Right upper lobe | RLL wedge"),
        ("liver", "Liver, left lobe | hepatic mass"),
        ("brain", "Left frontal lobe | CNS/Brain"),
        ("bowel", "Hepatic flexure | Small intestine"),
        ("pelvis", "Female Genital"),
        ("urinary tract", "Renal pelvis | Bladder/UT"),
        ("", "Gallbladder | Head of pancreas | Breast | unknown | lymphoma | "),
    ],
)
def test_sites_as_pathologists_write_them(site, texts):
    assert {biopsy_site(text) for text in texts.split("|")} == {site}


def test_each_site_is_read_as_itself():
    assert tuple(map(biopsy_site, BIOPSY_SITES)) == BIOPSY_SITES


def test_nearly_all_real_sites_are_known(shared):
    for cohort in ("msk_impact", "msk_met"):
        sites = pd.read_csv(shared / cohort / "samples.tsv", sep="\t").biopsy_site.dropna()
        assert (sites.map(biopsy_site) != "").mean() > 0.99
