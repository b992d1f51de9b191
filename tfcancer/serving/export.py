"""A trained family as a SavedModel that stock TF Serving loads: no Python, no custom operations."""

from pathlib import Path
from typing import Any

import numpy as np

from tfcancer.backend import keras, tf
from tfcancer.models.family import TRAINING_ONLY, Family
from tfcancer.serving.description import DEFAULT_SIGNATURE, DESCRIPTION, TABLES, Description
from tfcancer.serving.graph import compact
from tfcancer.serving.warm_up import write_warm_up
from tfcancer.shards.schema import Batch, completed, parse, signature
from tfcancer.storage.formats import pack_tables


def calibrated(raw: Batch, description: Description) -> Batch:
    """Turn a network's logits into probabilities, at the temperature of each tumour's kind of input.

    Args:
        raw: what `Family.read` returned.
        description: has the temperatures and thresholds.

    Returns:
        The export's outputs, with each tumour's `threshold` and `familiarity`.
    """
    kinds, guard = description.calibration, description.guard
    temperature = tf.gather(np.array([kind.temperature for kind in kinds], np.float32), raw["kind"])
    outputs = {"threshold": tf.gather(np.array([kind.threshold for kind in kinds], np.float32), raw["kind"])}
    outputs["familiarity"] = tf.ones_like(temperature)
    for name, values in raw.items():
        if name == "known_logit":
            outputs["familiarity"] = tf.sigmoid(
                guard.log_odds(values, tf.reduce_max(tf.nn.log_softmax(raw["logits"]), 1))
            )
        elif "logits" in name:
            scale = tf.reshape(temperature, (-1, *[1] * (len(values.shape) - 1)))
            outputs[name.replace("logits", "probabilities")] = tf.nn.softmax(values / scale)
        else:
            outputs[name] = values
    return outputs


def export(family: Family[Any], description: Description, folder: Path) -> None:
    """Write the SavedModel, with its description, its tables and its warm-up request.

    Args:
        family: the trained network, with its tables.
        description: its classes and calibration, which become part of the graph.
        folder: where to write it.
    """
    schema = family.schema(family.tables)

    @tf.function(input_signature=[signature(schema)], autograph=False)
    def answer(records: Batch) -> Batch:
        fed = family.feed(family.encoder.encode(records) if family.encoder else records)
        return calibrated(family.read(family.run(fed), fed), description) | {"classes": tf.constant(family.classes)}

    # TF Serving's REST interface wants every input of a signature, so the default one takes only the required fields.
    required = {name: field for name, field in schema.items() if not field.optional}
    per_tumour = next(name for name, field in required.items() if not field.group)

    def answer_required(records: Batch) -> Batch:
        return dict(answer(completed(records, schema, tf.shape(records[per_tumour])[0])))

    archive = keras.export.ExportArchive()
    archive.track(family.network)
    # Fine-tuning reads the weights back from here, under the names that the description lists.
    archive.add_variable_collection("network_weights", [weight.value for weight in family.network.weights])
    archive.add_endpoint(DEFAULT_SIGNATURE, answer_required, [signature(required)])
    if description.signature != DEFAULT_SIGNATURE:
        archive.add_endpoint(description.signature, lambda records: answer(records), [signature(schema)])
    examples = tf.TensorSpec((None,), tf.string, "examples")
    archive.add_endpoint("examples", lambda examples: answer(parse(examples, schema)), [examples])
    # A REST request needs an input, so `describe` takes one and ignores it.
    text, nothing = description.model_dump_json(), tf.TensorSpec((None,), tf.string, "nothing")
    archive.add_endpoint("describe", lambda nothing: {"description": tf.constant(text)}, [nothing])
    archive.write_out(str(folder), tf.saved_model.SaveOptions(experimental_custom_gradients=False), verbose=False)

    (folder / DESCRIPTION).parent.mkdir()
    (folder / DESCRIPTION).write_text(text, "utf-8")
    tables = {name: table for name, table in family.tables.items() if not name.startswith(TRAINING_ONLY)}
    (folder / TABLES).write_bytes(pack_tables(compact(folder, tables)))
    write_warm_up(family, description.signature, folder)
