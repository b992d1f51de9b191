"""A trained family as a SavedModel that stock TF Serving loads: no Python, no custom operations."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from tfcancer.backend import keras, tf
from tfcancer.models.family import TRAINING_ONLY, Family
from tfcancer.serving.description import DESCRIPTION, TABLES, Calibration, Description
from tfcancer.serving.warm_up import write_warm_up
from tfcancer.shards.schema import Batch, parse, signature
from tfcancer.storage.formats import pack_tables


class Calibrated(keras.layers.Layer):
    """Logits to probabilities at the temperature of each tumour's kind of input, with that kind's threshold."""

    def __init__(self, calibration: Sequence[Calibration], **kwargs: Any) -> None:
        super().__init__(dtype="float32", **kwargs)
        self.temperatures = np.array([kind.temperature for kind in calibration], np.float32)
        self.thresholds = np.array([kind.threshold for kind in calibration], np.float32)

    def call(self, reading: Batch) -> Batch:
        temperature = tf.gather(self.temperatures, reading["kind"])[:, None]
        outputs = {"threshold": tf.gather(self.thresholds, reading["kind"])}
        for name, values in reading.items():
            scaled = tf.nn.softmax(values / temperature) if name.startswith("logits") else values
            outputs[name.replace("logits", "probabilities")] = scaled
        return outputs


def export(family: Family[Any], description: Description, folder: Path) -> None:
    schema, calibrated = family.schema(family.tables), Calibrated(description.calibration)

    @tf.function(input_signature=[signature(schema)], autograph=False)
    def answer(facts: Batch) -> Batch:
        fed = family.feed(family.encoder.encode(facts) if family.encoder else facts)
        return calibrated.call(family.read(family.run(fed), fed)) | {"classes": tf.constant(family.classes)}

    archive = keras.export.ExportArchive()
    archive.track(family.network)
    # Fine-tuning reads the weights back from here, in the network's own order.
    archive.add_variable_collection("network_weights", [weight.value for weight in family.network.weights])
    archive.add_endpoint("serving_default", lambda facts: answer(facts), [signature(schema)])
    records = tf.TensorSpec((None,), tf.string, "examples")
    archive.add_endpoint("examples", lambda examples: answer(parse(examples, schema)), [records])
    # A REST request needs an input, so `describe` takes one and ignores it.
    text, nothing = description.model_dump_json(), tf.TensorSpec((None,), tf.string, "nothing")
    archive.add_endpoint("describe", lambda nothing: {"description": tf.constant(text)}, [nothing])
    archive.write_out(str(folder), verbose=False)

    (folder / DESCRIPTION).parent.mkdir()
    (folder / DESCRIPTION).write_text(text)
    tables = {name: table for name, table in family.tables.items() if not name.startswith(TRAINING_ONLY)}
    (folder / TABLES).write_bytes(pack_tables(tables))
    write_warm_up(family, folder)
