"""The character CNN's second task: its drivers, its phrases of one width, and their augmentation."""

import numpy as np
import pandas as pd
import pytest

import tfcancer
from tfcancer.backend import tf
from tfcancer.genome.chromosomes import locus
from tfcancer.models.charcnn.drivers import JITTER
from tfcancer.models.charcnn.network import CharCnn
from tfcancer.models.random import RandomGenerator
from tfcancer.models.sentences import ALPHABET

BRAF_V600, IN_VHL = (7, 140_453_136), (3, 10_183_600)
TABLES = {"driver_hotspots": locus(7, [BRAF_V600[1]]), "driver_windows": locus(3, [10_100_000])}


def fed(sentences, random=None, **changes):
    """Each tumour's phrases as the network reads them, and their drivers' numbers."""
    family = CharCnn(CharCnn.presets["default"].changed(changes), TABLES, ["a", "b"])
    batch = family.feed(family.encoder.encode({"sentence": tf.constant(sentences)}), random)
    texts = ["".join(ALPHABET[code] for code in row if code >= 0) for row in batch["codes"].numpy()]
    return [text.split(".")[:-1] for text in texts], [row[row >= 0].tolist() for row in batch["driver"].numpy()]


def test_phrases_have_one_width_and_name_their_drivers():
    phrases, drivers = fed(["3 10183600 acgt>- fsh f.7 140453136 a>t mis f.", "", "x 5 ->ac unk u."])
    assert phrases == [[" 03 010183600 +>- fsh f", " 07 140453136 a>t mis f"], [], [" 0x 000000005 ->+ unk u"]]
    assert drivers == [[2, 1], [], [0]]


def test_a_long_sentence_is_cut_but_keeps_its_drivers():
    passengers = "".join(f"1 {1000 * number} c>t mis m." for number in range(1, 999))
    assert fed([passengers + "7 140453136 a>t mis m."], most_mutations=10)[1] == [[0] * 10 + [1]]


def test_in_training_only_hotspots_keep_their_places():
    own = [f"{number} 50000000 c>{base} mis f." * 30 for number, base in ((1, "a"), (2, "t"))]
    sentences = [one + "3 10183600 g>a non f.7 140453136 a>t mis f." for one in own]
    random = RandomGenerator(tf.constant([1, 2], tf.int64), "training")
    (first, _), drivers = fed(sentences, random, mutation_dropout=0, hidden_share=0)
    chromosomes, positions, changes = zip(*(phrase.split()[:3] for phrase in first), strict=True)
    assert set(chromosomes[:30]) == {"01", "02"}
    assert set(changes[:30]) == {"c>a"}
    assert 0 < abs(int(positions[30]) - IN_VHL[1]) <= JITTER
    assert (first[31], drivers[0][30:]) == (" 07 140453136 a>t mis f", [2, 1])


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    """Of 60 tumours. Fold 0 has a hotspot of its own, and so have one patient's eight tumours."""
    names = [str(number) for number in range(60)]
    samples = pd.DataFrame(
        {"sample": names, "patient": names[:52] + ["many"] * 8, "cancer_type": ["KIRC", "THCA"] * 30}
    )
    rows = [(name, *BRAF_V600) for name in names[1::2]]
    rows += [(name, IN_VHL[0], IN_VHL[1] + int(name)) for name in names[::2]]
    rows += [(name, 17, 7_570_000 + int(name)) for name in names]
    rows += [(name, 12, 25_398_284) for name in names[:12]] + [(name, 5, 1000) for name in names[52:]]
    mutations = pd.DataFrame(rows, columns=["sample", "chromosome", "position"])
    cohort = tfcancer.Cohort.of(
        samples.assign(fold=["0"] * 12 + ["1"] * 48), mutations.assign(ref="A", alt="T", consequence="missense")
    )
    shards = tfcancer.prepare(cohort, "charcnn", tmp_path_factory.mktemp("drivers") / "records")
    return tfcancer.network_and_data(shards, tfcancer.Plan("charcnn", test_folds=[0])).family.tables


def test_drivers_recur_in_several_training_patients_and_windows_tell_types_apart(tables):
    assert tables["driver_hotspots"].tolist() == [locus(*BRAF_V600)]
    assert tables["driver_windows"].tolist() == [locus(3, 10_100_000), locus(7, 140_400_000)]


def test_fine_tuning_rehearses_the_drivers(tables):
    known = CharCnn.known_drivers(tables)
    assert known[["gene", "change"]].iloc[0].tolist() == ["BRAF", "A>T"]
    assert {"VHL", "BRAF"} <= set(known.gene[known.locus == 0])
    assert CharCnn.known_drivers({name: np.array(table[:0]) for name, table in tables.items()}) is None
