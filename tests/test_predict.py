import json
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import tfcancer
from tfcancer import Cohort, UserError, predict, read_cohort
from tfcancer.cohort.writers import write_cohort
from tfcancer.evaluation.metrics import Scored
from tfcancer.genome.chromosomes import NAMES, STRIDE
from tfcancer.genome.genes import exons

GLIOMA, MELANOMA = 31, 95
TERMS = {"missense": "missense_variant", "silent": "synonymous_variant", "nonsense": "stop_gained"}
tumours = st.integers(0, 119)


def probabilities(cohort, model, **options):
    return predict(cohort, model, **options).filter(regex="^p_").to_numpy()


def with_samples(cohort, **columns):
    return replace(cohort, samples=cohort.samples.assign(**columns))


def test_the_shipped_model_knows_the_textbook_tumours(cohort, shipped):
    table = predict(cohort, shipped)
    assert table.columns[:5].tolist() == ["sample", "prediction", "probability", "call", "reason"]
    assert (table.prediction == cohort.samples.cancer_type).mean() > 0.9
    assert table.filter(regex="^p_").sum(axis=1).to_numpy() == pytest.approx(1)


def test_every_sample_gets_a_row(cohort, shipped, trained):
    one = cohort.take([GLIOMA])
    both = Cohort.of(pd.DataFrame({"sample": ["empty", *one.samples["sample"]]}), one.mutations)
    table = predict(both, shipped)
    assert table.loc[0, ["prediction", "call", "reason"]].tolist() == ["", "no_call", "it has no mutations or segments"]
    assert table.prediction[1] == "LGG"
    wrong_input = predict(both, trained("deepcna-2d").export).iloc[1]
    assert (wrong_input.call, wrong_input.reason, wrong_input.probability) == ("no_call", "it has no copy number", 0.25)


@given(tumours, st.randoms(use_true_random=False), st.sampled_from(["chr{}", "{}", "Chr{}"]))
def test_row_order_and_chromosome_spelling_change_nothing(cohort, shipped, number, random, spelling):
    one = cohort.take([number])
    mutations, segments = (
        table.assign(chromosome=[spelling.format(NAMES[n - 1]) for n in table.chromosome], build="hg19")
        .dropna(axis=1)
        .sample(frac=1, random_state=random.randrange(99))
        for table in (one.mutations, one.segments)
    )
    again = read_cohort(mutations=mutations, segments=segments, samples=one.samples)
    np.testing.assert_array_equal(probabilities(again, shipped), probabilities(one, shipped))


@given(tumours, st.integers(0, 45), st.floats(0.01, 0.99))
def test_splitting_a_segment_changes_nothing(cohort, shipped, trained, number, row, share):
    one = cohort.take([number])
    segment = one.segments.iloc[[row]]
    cut = int((segment.start + share * (segment.end - segment.start)).iloc[0])
    split = pd.concat([one.segments.drop(row), segment.assign(end=cut), segment.assign(start=cut + 1)])
    np.testing.assert_array_equal(
        probabilities(Cohort.of(one.samples, one.mutations, split), shipped), probabilities(one, shipped)
    )


@given(tumours)
def test_a_vcf_predicts_as_the_equally_annotated_maf(cohort, shipped, tmp_path_factory, number):
    one, folder = cohort.take([number]).without("segments"), tmp_path_factory.mktemp("formats")
    write_cohort(one, folder)
    lines = [
        f"{NAMES[row.chromosome - 1]}\t{row.position}\t.\t{row.ref}\t{row.alt}\t.\tPASS\tANN={row.alt}|{TERMS[row.consequence]}\n"
        for row in one.mutations.itertuples()
    ]
    (folder / "t.vcf").write_text(
        "##fileformat=VCFv4.2\n#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\n" + "".join(lines)
    )
    np.testing.assert_array_equal(
        *(probabilities(read_cohort(folder / name), shipped) for name in ("t.vcf", "mutations.maf.gz"))
    )


def test_a_tumours_answer_does_not_depend_on_its_cohort(cohort, shipped):
    np.testing.assert_allclose(
        probabilities(cohort.take([7]), shipped)[0], probabilities(cohort, shipped)[7], atol=1e-5
    )


@pytest.mark.parametrize("family", ["fusion", "deepcna-2d"])
def test_an_offset_of_all_x_changes_nothing(cohort, trained, family):
    some, model = cohort.take(range(0, 120, 20)), tfcancer.load_model(trained(family).export)
    offset = some.segments.assign(log2=some.segments.log2 + np.float32(1.2) * (some.segments.chromosome == 23))
    np.testing.assert_allclose(
        probabilities(replace(some, segments=offset), model), probabilities(some, model), atol=1e-3
    )


def test_the_assay_is_told_from_the_data(cohort, shipped):
    exome = with_samples(cohort.take([MELANOMA]).without("segments"), assay="")
    few = Cohort.of(exome.samples, exome.mutations.query("position == 140453136"))
    kinds = [predict(one, shipped).input[0] for one in (exome, few, with_samples(few, assay="IMPACT410"))]
    assert kinds == ["exome or genome", "unnamed panel or quiet exome", "panel"]


def test_germline_variants_left_in_are_never_confident(cohort, shipped):
    one, random = cohort.take([GLIOMA]), np.random.default_rng(0)
    loci = exons().start.sample(9000, random_state=0).to_numpy() + 3
    changes = random.choice(
        ["CT", "GA", "TC", "AG", "CA", "CG", "TG"], 9000, p=[0.2, 0.2, 0.17, 0.17, 0.09, 0.09, 0.08]
    )
    germline = one.mutations.iloc[[0] * 9000].assign(chromosome=loci // STRIDE, position=loci % STRIDE)
    germline = germline.assign(ref=[c[0] for c in changes], alt=[c[1] for c in changes], consequence="unknown")
    row = predict(Cohort.of(one.samples, pd.concat([one.mutations, germline]), one.segments), shipped).iloc[0]
    assert row.call == "uncertain"
    assert "germline" in row.reason


def test_a_type_impossible_for_the_stated_sex_is_never_confident_and_is_flagged(cohort, shipped):
    model = tfcancer.load_model()
    model.description.classes[model.description.class_names.index("LGG")].only_sex = "male"
    one = cohort.take([GLIOMA])
    tables = [predict(with_samples(one, sex=sex), model, label="cancer_type") for sex in ("female", "male")]
    table = pd.concat(tables, ignore_index=True)
    assert table[["call", "mismatch"]].to_numpy().tolist() == [["uncertain", "yes"], ["confident", "no"]]
    assert "stated sex" in table.reason[0]
    assert {one.name for one in shipped.description.classes if one.only_sex} == {
        "CCOV",
        "CESC",
        "LGSOC",
        "OV",
        "PRAD",
        "UCEC",
        "UCS",
    }


def test_types_can_be_ruled_out_or_weighted(cohort, shipped):
    one = cohort.take([GLIOMA])
    without = predict(one, shipped, exclude=["lgg"]).iloc[0]
    assert (without.p_LGG, without.call) == (0, "uncertain")
    even, tilted = (predict(one, shipped, prior={"LGG": 1, "GBM": weight}).iloc[0] for weight in (1, 10))
    assert tilted.p_GBM / tilted.p_LGG == pytest.approx(10 * even.p_GBM / even.p_LGG)
    assert even.p_GBM + even.p_LGG == pytest.approx(1)
    with pytest.raises(UserError, match="knows no type 'nonesuch'"):
        predict(one, shipped, exclude=["nonesuch"])


def test_swapped_labels_are_flagged(cohort, shipped):
    filed = with_samples(cohort.take([0, GLIOMA, MELANOMA]), filed=["COAD", "SKCM", "a rare one"])
    assert predict(filed, shipped, label="filed").mismatch.tolist() == ["no", "yes", ""]


def test_a_table_holds_no_formulas_and_replaces_nothing_unasked(write, cli, tmp_path):
    maf = write("m.maf", "sample | chrom | pos | ref | alt\n=1+1 | 7 | 140453136 | A | T\n")
    cli("predict", maf, "--out", tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text().splitlines()[1].startswith("'=1+1\t")
    assert "--overwrite" in cli("predict", maf, "--out", tmp_path / "out.tsv", status=2).stderr


def test_evaluate_leaves_out_trained_patients_and_says_how_many(trained, study, cli, tmp_path):
    result = cli("evaluate", study, "--model", trained("charcnn").export, "--out", tmp_path / "scores")
    figures = json.loads((tmp_path / "scores/metrics.json").read_text())
    assert (figures["tumours"], figures["left_out_trained"]) == (24, 96)
    assert "Left out 96" in result.stderr
    assert {"confusion.png", "roc.png", "classes.tsv", "index.html"} <= {
        p.name for p in (tmp_path / "scores").iterdir()
    }


def test_metrics_match_a_worked_example():
    table = pd.DataFrame(
        {"p_a": [0.9, 0.6, 0.3, 0.2, np.nan], "p_b": [0.1, 0.4, 0.7, 0.8, np.nan], "call": "uncertain"}
    )
    scored = Scored.of(table, pd.Series(["a", "b", "a", "b", "b"]))
    assert scored.per_class().iloc[0, 1:].tolist() == pytest.approx([2, 1 / 2, 1 / 2, 2 / 3, 1 / 2, 5 / 6])
    assert (scored.summary()["accuracy"], scored.summary()["top3"]) == (0.4, 0.8)


def test_one_real_tumour_on_both_builds_and_one_from_two_callers(shared, shipped):
    old, new = (
        probabilities(read_cohort(path), shipped) for path in sorted(shared.glob("formats/mutations/pcgr_coad*"))
    )
    np.testing.assert_allclose(old, new, atol=0.02)
    assert (
        predict(read_cohort(*shared.glob("formats/copy_number/*HCC2218*")), shipped).prediction.tolist() == ["BRCA"] * 2
    )


def test_a_cohort_that_is_judged_in_parts_gets_the_same_table(shipped, cohort, monkeypatch):
    some = cohort.take(range(7))
    whole = tfcancer.predict(some, shipped, label="cancer_type")
    monkeypatch.setattr("tfcancer.prediction.table.TUMOURS_AT_ONCE", 3)
    pd.testing.assert_frame_equal(tfcancer.predict(some, shipped, label="cancer_type"), whole, atol=1e-4)


def test_an_answer_that_is_no_number_costs_only_its_own_tumour_the_call(shipped, cohort, monkeypatch):
    some, answer = cohort.take(range(3)), shipped.answer
    whole = tfcancer.predict(some, shipped)

    def spoiled(records):
        found = answer(records)
        return found | {"familiarity": np.where(np.arange(len(found["kind"])) == 0, np.nan, found["familiarity"])}

    monkeypatch.setattr(shipped, "answer", spoiled)
    # The first of each part is spoiled, so the second part has no sound answer.
    monkeypatch.setattr("tfcancer.prediction.table.TUMOURS_AT_ONCE", 2)
    table = tfcancer.predict(some, shipped)
    (sound,) = table.index[table.call != "no_call"]
    assert table.probability[sound] == pytest.approx(whole.probability[sound], abs=1e-4)
    assert table.reason.drop(sound).str.contains("not a number").all()
