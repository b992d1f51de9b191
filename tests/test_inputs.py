"""Each named input of the shipped model, and how a new one is added."""

from dataclasses import replace
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer import Cohort, predict, read_cohort
from tfcancer.backend import tf
from tfcancer.genome.chromosomes import LENGTHS, STRIDE, locus
from tfcancer.genome.density import SMALL_BIN, SMALL_BINS, TEMPLATES
from tfcancer.genome.genes import exons
from tfcancer.models import fusion
from tfcancer.models.fusion import inputs
from tfcancer.models.fusion.inputs.base import Measurement
from tfcancer.models.fusion.inputs.mutations.protein_changes import all_variants
from tfcancer.models.fusion.inputs.mutations.residues import RESIDUE_CHANGES, drawn_residue_change, with_certain_effects
from tfcancer.models.fusion.inputs.mutations.variants import CONTEXTS, SILENT, TRUNCATING, UNKNOWN
from tfcancer.models.fusion.views import MUTATIONS
from tfcancer.models.random import RandomGenerator
from tfcancer.serving.answers import ask
from tfcancer.shards.schema import Field


class ViralReads(Measurement):
    """The example of CONTRIBUTING.md."""

    name, source = "viral_reads", MUTATIONS
    fields: ClassVar = {"viral_reads": Field("float32", optional=True)}

    @classmethod
    def records(cls, cohort):
        reads = cohort.samples.get("viral_reads", np.zeros(len(cohort)))
        return {"viral_reads": np.asarray(reads, np.float32)}

    @classmethod
    def learn(cls, training, tables, settings):
        return {}

    @property
    def encoded_fields(self):
        return self.fields

    def encode(self, records, encoded):
        return {"viral_reads": records["viral_reads"]}

    def features(self, tumours, random):
        found = tumours["viral_reads"] > 0
        blocks = {"amount": tf.math.log1p(tumours["viral_reads"])[:, None] - 3}
        return self.named(found, blocks) | self.findings(found, found)


def test_a_new_input_trains_exports_and_predicts(cohort, shipped, tmp_path, monkeypatch):
    for module in (inputs, fusion):
        monkeypatch.setattr(module, "INPUTS", [*module.INPUTS, ViralReads])
    positive = np.arange(len(cohort)) // 10 % 2 == 0
    labelled = cohort.samples.assign(
        cancer_type=np.where(positive, "viral", "not"), viral_reads=np.where(positive, 900, 1)
    )
    cohort = replace(cohort, samples=labelled).without("mutations")
    plan = tfcancer.Plan(
        overrides={"width": 16, "epochs": 25, "batch_size": 16, "learning_rate": 0.01}, test_folds=[0, 1]
    )
    model = tfcancer.load_model(tfcancer.train_model(cohort, tmp_path, plan).export)
    tested = cohort.take(np.flatnonzero(cohort.samples.fold.isin(["0", "1"])))
    assert model.description.inputs == ["segments", "sex", "viral_reads"]
    assert (predict(tested, model).prediction == tested.samples.cancer_type).mean() > 0.9
    assert predict(tested, shipped).input[0] == "copy number"


def typed(shipped, text, **details):
    return predict(read_cohort(alterations=text, **details), shipped).iloc[0]


def called_as(*call):
    table = pd.DataFrame([("t", *call)], columns=["sample", "chromosome", "position", "ref", "alt"])
    return Cohort.of(table[["sample"]], table)


def variants_of(cohort, tables):
    records = fusion.Fusion.records(cohort, {})
    tensors = {name: tf.constant(one, tf.string if one.dtype == object else None) for name, one in records.items()}
    return all_variants(tensors, tables)[0]


@pytest.mark.parametrize(
    ("change", "place", "ref", "alt"),
    [
        ("KRAS G12D", (12, 25_398_284), "C", "T"),
        ("KRAS G12C", (12, 25_398_285), "C", "A"),
        ("BRAF V600E", (7, 140_453_136), "A", "T"),
        ("IDH1 R132H", (2, 209_113_112), "C", "T"),
        ("EGFR L858R", (7, 55_259_515), "T", "G"),
    ],
)
def test_a_protein_change_meets_the_hotspots_of_the_call_that_makes_it(shipped, change, place, ref, alt):
    tables = shipped.tables()
    listed, called = (
        variants_of(read_cohort(alterations=change), tables),
        variants_of(called_as(*place, ref, alt), tables),
    )
    found = [[int(one[0]) for one in (own.gene, own.site, own.allele, own.exon)] for own in (listed, called)]
    assert found[0] == found[1]
    assert min(found[0]) > 0

    # Training lists the call with the amino acids that a real list has.
    assert RESIDUE_CHANGES[listed.context[0] - CONTEXTS - 1] == (change.split()[1][0], change[-1])
    random = RandomGenerator(tf.constant([0, 0], tf.int64), "training")
    assert listed.context[0] in drawn_residue_change(tf.repeat(called.context, 40), random).numpy()


def test_tert_without_a_protein_change_counts_as_its_promoter(shipped):
    tables = shipped.tables()
    for text, gene in (("TERT mutated", "TERT_promoter"), ("TERT C228T", "TERT_promoter"), ("TERT R470H", "TERT")):
        assert tables["gene_symbols"][variants_of(read_cohort(alterations=text), tables).gene[0]] == gene, text


def test_an_unannotated_call_gets_the_effect_that_its_codon_makes_certain(shipped):
    tables = shipped.tables()
    calls = {
        "TP53 Q192*": ((17, 7_578_275, "G", "A"), TRUNCATING),
        "KRAS G12G": ((12, 25_398_283, "A", "G"), SILENT),
        "KRAS G12D": ((12, 25_398_284, "C", "T"), UNKNOWN),
        # Other codons of arginine would give cysteine or tryptophan.
        "TP53 R213*": ((17, 7_578_212, "G", "A"), UNKNOWN),
    }
    for name, (call, effect) in calls.items():
        assert with_certain_effects(variants_of(called_as(*call), tables)).effect[0] == effect, name


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("KRAS G12D, TP53 R175H, CDKN2A loss, SMAD4 R361H", "PAAD"),
        ("APC R1450*, KRAS G12D, TP53 R175H", "COADREAD"),
        ("EML4::ALK", "LUAD"),
        ("TMPRSS2::ERG, PTEN loss", "PRAD"),
        ("EWSR1::FLI1", "ES"),
        ("KIT W557_K558del", "GIST"),
        ("EGFR amplification, CDKN2A loss, TERT promoter, PTEN R130*", "GBM"),
        ("MDM2 amplification, CDK4 amplification", "SARC"),
    ],
)
def test_typed_textbook_cases(shipped, text, expected):
    assert typed(shipped, text).prediction == expected


def test_the_patients_details_move_the_answer_as_they_should(shipped):
    def odds(code, **details):
        chance = typed(shipped, "TP53 R175H", **details)[f"p_{code}"]
        return chance / (1 - chance)

    assert odds("COADREAD", biopsy_site="liver") > 2 * odds("COADREAD", biopsy_site="pleura")
    assert odds("NBL", age=2) > 10 * odds("NBL", age=70)
    assert odds("PRAD", sex="male") > 10 * odds("PRAD", sex="female")
    # Most training tumours of CLL had a stated sex, and most of their look-alikes had none.
    assert odds("CLL", sex="male") + odds("CLL", sex="female") < 3.5 * odds("CLL")


def test_none_found_differs_from_not_looked_for(shipped):
    one = read_cohort(alterations="TP53 R175H", sex="male")
    looked = replace(one, samples=one.samples.assign(rearrangements_assayed=True))
    assert predict(looked, shipped).p_PRAD[0] < predict(one, shipped).p_PRAD[0]


def simulated_genome(template, calls=6000):
    table, random = pd.read_parquet(TEMPLATES), np.random.default_rng(0)
    bins = table.sample(calls, replace=True, weights=template, random_state=0)
    position = bins.megabase.to_numpy() * SMALL_BIN * SMALL_BINS + random.integers(1, 400_000, calls)
    position = np.minimum(position, LENGTHS["GRCh37"][bins.chromosome])
    changes = random.choice(["CA", "CG", "CT", "TA", "TC", "TG"], calls, p=[0.18, 0.09, 0.32, 0.12, 0.21, 0.08])
    return with_calls(locus(bins.chromosome, position), [one[0] for one in changes], [one[1] for one in changes])


def with_calls(loci, ref, alt):
    calls = pd.DataFrame(
        {"sample": "t", "chromosome": loci // STRIDE, "position": loci % STRIDE, "ref": ref, "alt": alt}
    )
    return Cohort.of(pd.DataFrame({"sample": ["t"]}), calls.drop_duplicates(["chromosome", "position"]))


@pytest.mark.parametrize(("template", "group"), [("Kidney-RCC", "kidney"), ("Prost-AdenoCA", "prostate")])
def test_a_simulated_genome_is_told_by_its_regional_density(shipped, template, group):
    row = predict(simulated_genome(template), shipped).iloc[0]
    assert (row.input, row.group) == ("whole genome", group)


@pytest.mark.parametrize("assay", ["", "exome", "genome"])
def test_an_exomes_off_target_calls_give_no_density(shipped, assay):
    starts = exons().start.sample(6000, random_state=0).to_numpy()
    exome = with_calls(np.concatenate([starts[:100] + 5, starts[100:] - 80]), "C", "T")
    answer = ask(shipped, replace(exome, samples=exome.samples.assign(assay=assay)))
    assert not answer["inputs_used"][0, shipped.description.inputs.index("density")]


def test_a_stated_exome_gives_no_density_wherever_its_calls_lie(shipped):
    genome = simulated_genome("Kidney-RCC")
    assert predict(replace(genome, samples=genome.samples.assign(assay="exome")), shipped).input[0] == "exome or genome"


def test_a_folder_of_genes_and_gene_calls_predicts(shared, shipped):
    table = predict(read_cohort(shared / "unknown_primary_genes_only"), shipped)
    assert len(table) == 971
    assert table.input.value_counts().index[0] == "mutated genes with gene calls"
    assert (table.call != "no_call").mean() > 0.95
