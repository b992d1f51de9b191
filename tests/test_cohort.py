import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer import Cohort, UserError

SAMPLES = pd.DataFrame({"sample": ["a", "b"]})
MUTATION = {"sample": "a", "chromosome": 1, "position": 5, "ref": "C", "alt": "T"}


@pytest.mark.parametrize(
    ("change", "rule"),
    [
        ({"sample": "z"}, "listed sample"),
        ({"position": 0}, "lies on"),
        ({"alt": "<DEL>"}, "alleles"),
        ({"chromosome": 30}, "1 to 24"),
    ],
)
def test_a_broken_rule_is_named_with_its_count(change, rule):
    with pytest.raises(UserError, match=f"{rule}.*but 1 do not"):
        Cohort.of(SAMPLES, pd.DataFrame([MUTATION, MUTATION | change]))


def test_segments_may_not_overlap():
    segments = pd.DataFrame({"sample": "a", "chromosome": 1, "start": [1, 50], "end": [50, 99], "log2": 0.0})
    with pytest.raises(UserError, match="overlaps no other"):
        Cohort.of(SAMPLES, segments=segments)


def test_take_keeps_each_tumours_own_rows(cohort):
    some = cohort.take([70, 3])
    assert some.mutation_counts.tolist() == cohort.mutation_counts[[70, 3]].tolist()
    own = cohort.mutations[cohort.mutations["sample"] == some.samples["sample"][1]]
    assert some.mutations.position[some.mutation_counts[0] :].tolist() == own.position.tolist()


def test_written_files_read_back_unchanged(cohort, study):
    again = tfcancer.read_cohort(study)
    for name in ("samples", "mutations", "segments"):
        ours, theirs = (getattr(one, name).astype(object) for one in (cohort, again))
        pd.testing.assert_frame_equal(ours, theirs, check_like=True)


def test_dataframes_are_read_like_files(study):
    tables = {"mutations": "mutations.maf.gz", "segments": "segments.seg.gz", "samples": "samples.tsv"}
    frames = tfcancer.read_cohort(**{kind: pd.read_csv(study / name, sep="\t") for kind, name in tables.items()})
    assert np.array_equal(frames.mutation_counts, tfcancer.read_cohort(study).mutation_counts)
