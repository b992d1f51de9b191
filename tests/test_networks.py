from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

import tfcancer
from tfcancer.backend import keras, tf
from tfcancer.genome.chromosomes import locus
from tfcancer.models import family_named
from tfcancer.models.charcnn.network import CharCnn, KMaxPooling
from tfcancer.models.fusion import forest
from tfcancer.models.sentences import ALPHABET, sentences
from tfcancer.training.optimizers import FusedAdamW, schedule

CLASSES = [str(number) for number in range(25)]
DRIVERS = {"driver_hotspots": locus(17, [7577120]), "driver_windows": locus(17, [])}
TABLE_1 = {
    "image": (32768, 5),
    "conv1": (8192, 32),
    "conv2": (2048, 64),
    "conv3": (512, 128),
    "conv4": (128, 256),
    "conv5": (32, 512),
    "conv6": (4096,),
    "fc7": (4096,),
    "fc8_per_class": (25,),
}
TABLE_2 = {
    "image": (176, 176, 5),
    "conv1": (88, 88, 32),
    "conv2": (44, 44, 64),
    "conv3": (22, 22, 128),
    "conv4": (11, 11, 256),
    "conv5": (1024,),
    "fc6": (1024,),
    "fc7_per_class": (25,),
}


def deepcna(name, preset, maps):
    family = family_named(name)
    return family(family.presets[preset], family.reference(None, maps), CLASSES).network


@pytest.mark.parametrize("preset", ["paper", "default"])
@pytest.mark.parametrize(("name", "table"), [("deepcna-1d", TABLE_1), ("deepcna-2d", TABLE_2)])
def test_deepcna_has_the_papers_shapes(name, table, preset, domains):
    network = deepcna(name, preset, [tfcancer.read_hic(domains)] * 4)
    assert {layer: network.get_layer(layer).output.shape[1:] for layer in table} == table


def test_deepcna_2d_computes_what_a_literal_table_2_does():
    layers = keras.layers
    stack = [keras.Input((176, 176, 1))]
    for width in (32, 64, 128, 256):
        stack += [layers.Conv2D(width, 3, padding="same"), layers.ReLU(), layers.MaxPool2D(2)]
    stack += [
        layers.Conv2D(1024, 11, activation="relu"),
        layers.Conv2D(1024, 1, activation="relu"),
        layers.Conv2D(25, 1),
    ]
    literal, ours = keras.Sequential(stack), deepcna("deepcna-2d", "paper", [])
    literal.set_weights([new.reshape(old.shape) for new, old in zip(ours.get_weights(), literal.weights, strict=True)])
    copies = np.random.default_rng(0).uniform(0, 10, (2, 29_915)).astype("float32")
    image = np.pad(copies, ((0, 0), (0, 1061))).reshape(2, 176, 176, 1)
    np.testing.assert_allclose(ours({"copies": copies}), literal(image)[:, 0, 0], atol=1e-4)


def test_a_tiled_image_has_256_neighbouring_genes_in_each_square():
    family = family_named("deepcna-2d")
    settings = family.presets["default"].changed({"standardise": False, "width": 0.03})
    network = family(settings, family.reference(None, []), CLASSES).network
    genes = np.arange(1, 29_916, dtype="float32")
    image = keras.Model(network.input, network.get_layer("image").output)({"copies": genes[None]}).numpy()[0, ..., 0]
    np.testing.assert_array_equal(image[16:32, 32:48].ravel(), genes[13 * 256 : 14 * 256])
    np.testing.assert_array_equal(np.sort(image[image > 0]), genes)


def test_paper_presets_have_the_published_schedules():
    images, text = family_named("deepcna-2d").presets["paper"], CharCnn.presets["paper"]
    assert (images.steps, images.batch_size, images.weight_decay) == (20_000, 200, 0.002)
    rates = [float(schedule(images, images.steps)(step)) for step in (0, 4999, 5000, 19_999)]
    assert rates == pytest.approx([1e-3, 1e-3, 1e-4, 1e-6], rel=1e-4)
    assert (text.epochs, text.batch_size, schedule(text, 1)) == (150, 8, 1e-4)


def test_a_sentence_lists_mutations_in_70_characters():
    mutations = pd.DataFrame(
        [("a", 23, 5, "-", "AC", "unknown"), ("a", 17, 7577120, "C", "T", "missense")],
        columns=["sample", "chromosome", "position", "ref", "alt", "consequence"],
    )
    cohort = tfcancer.Cohort.of(pd.DataFrame({"sample": ["b", "a"], "sex": ["", "female"]}), mutations)
    assert sentences(cohort) == ["", "17 7577120 c>t mis f.x 5 ->ac unk f."]
    assert len(set(ALPHABET)) == len(ALPHABET) == 70


def test_k_max_pooling_keeps_order_and_skips_padding():
    values, present = np.float32([3, 9, 0, 5, 7, 0, 0]), np.float32([1, 1, 1, 1, 1, 0, 0])
    assert KMaxPooling(3)(values[None, :, None], present[None, :, None]).numpy().tolist() == [[[9, 5, 7]]]
    assert KMaxPooling(3, ranked=True)(values[None, :, None], present[None, :, None]).numpy().tolist() == [[[9, 7, 5]]]


@pytest.mark.parametrize("name", ["charcnn", "alexnet", "resnet18"])
def test_a_sentence_is_answered_alike_whatever_else_is_in_the_batch(name):
    family = family_named(name)(family_named(name).presets["default"].changed({"most_mutations": 20}), DRIVERS, CLASSES)

    def logits(*texts):
        batch = {"sentence": tf.constant(texts)}
        fed = family.feed(family.encoder.encode(batch) if family.encoder else batch)
        return family.read(family.run(fed), fed)["logits"]

    random = np.random.default_rng(0)
    # With biases, padding is no longer zero by luck.
    for weight in family.network.weights:
        if weight.name in ("beta", "bias", "moving_mean"):
            weight.assign(random.normal(0, 0.5, weight.shape))
    short, middling, long = (f"17 7577120 c>t mis f.x {count} ->ac unk f." * count for count in (1, 7, 60))
    together = logits(short, "", middling, long)
    for row, sentence in enumerate((short, "", middling, long)):
        np.testing.assert_allclose(logits(sentence)[0], together[row], atol=1e-4)


def test_the_fused_optimizer_takes_adamws_steps():
    ends = []
    for optimizer in (FusedAdamW(0.1, [0.3]), keras.optimizers.AdamW(0.1, weight_decay=0.3)):
        weight = keras.Variable([1.0, -2.0])
        for step in range(4):
            optimizer.apply([tf.constant([0.5, step - 1.0])], [weight])
        ends.append(weight.numpy())
    np.testing.assert_allclose(*ends, rtol=1e-5)


def test_trees_move_a_class_as_far_as_they_are_trusted_and_leave_whole_genomes_alone():
    inputs = [SimpleNamespace(name=name, evidence=dict) for name in ("density", "mutations")]
    fed = {"views": tf.constant([[[0.0, 1]], [[1, 1]], [[0, 0]]]), "mutations.hits": tf.ones((3, 1))}
    tables = {
        "forest1_columns": np.array([1], np.int32),
        "forest1_features": np.zeros((forest.SPLITS, 3), np.int32),
        "forest1_thresholds": np.zeros((forest.SPLITS, 3), np.float32),
        "forest1_leaves": np.tile(np.log([0.6, 0.2, 0.2]), (forest.SPLITS + 1, 1)),
        "forest1_trust": np.array([1, 0.5, 0], np.float32),
    }
    moved = forest.blended(tf.zeros((3, 3)), fed, inputs, tables, 0.5)
    np.testing.assert_allclose(moved, [[0.5 * np.log(1.8), 0.25 * np.log(0.6), 0], [0] * 3, [0] * 3], atol=1e-6)


def test_compiled_trees_give_xgboosts_own_margins():
    import xgboost

    random = np.random.default_rng(0)
    labels = random.integers(4, size=300)
    features = (random.integers(3, size=(300, 9)) + 2 * np.eye(9)[labels] - 1).astype("float32")
    columns = np.array([0, 1, 2, 3, 7])
    data = xgboost.DMatrix(sparse.csr_array(features[:, columns]), labels)
    booster = xgboost.train(forest.PARAMETERS | {"num_class": 4, "colsample_bytree": 0.8, "base_score": 0.5}, data, 12)
    ours = forest.forest_logits(features, forest.compiled(booster, columns), 4)
    np.testing.assert_allclose(tf.nn.softmax(ours), booster.predict(data), atol=2e-3)
