"""Batches of tumours as flat tensors, and their records as `tf.Example`s.

A batch maps names to arrays. A plain field has a row for each tumour. The fields of a group (variants, say) hold the
items of all tumours end to end, and `<group>_count` says how many belong to each.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate, pairwise
from math import prod
from typing import Any

from tfcancer.backend import tf

Batch = dict[str, Any]

# How a `tf.Example` stores each type.
FEATURE_LISTS = {
    "string": ("bytes_list", tf.string),
    "int32": ("int64_list", tf.int64),
    "float32": ("float_list", tf.float32),
}


@dataclass(frozen=True)
class Field:
    """One array of a batch.

    Attributes:
        dtype: string, int32 or float32, which are what TF Serving's REST interface takes.
        shape: of the value for one tumour, or for one item of the group.
        group: the kind of item, such as `variant`, where a tumour has any number of them.
        packed: a smaller type to store it as.
        optional: whether a record or a request may lack it. It is then zero or empty, and a group has no items.
    """

    dtype: str
    shape: tuple[int, ...] = ()
    group: str | None = None
    packed: str | None = None
    optional: bool = False


Schema = Mapping[str, Field]


def groups(schema: Schema) -> list[str]:
    return list(dict.fromkeys(field.group for field in schema.values() if field.group))


def signature(schema: Schema) -> dict[str, tf.TensorSpec]:
    """The tensors of a batch with this schema, each group's count among them."""
    fields = {**schema, **{f"{group}_count": Field("int32") for group in groups(schema)}}
    return {name: tf.TensorSpec((None, *field.shape), field.dtype, name) for name, field in fields.items()}


def completed(batch: Batch, schema: Schema, tumours: tf.Tensor) -> Batch:
    """The batch, with each field that it lacks filled in as absent.

    Args:
        batch: has the required fields.
        schema: all the fields.
        tumours: how many the batch holds.
    """
    counts = {f"{group}_count": tf.zeros([tumours], tf.int32) for group in groups(schema)}
    absent = {name: tf.zeros([0 if one.group else tumours, *one.shape], one.dtype) for name, one in schema.items()}
    return counts | absent | batch


def serialize(batch: Batch, schema: Schema) -> Iterator[bytes]:
    """One serialised `tf.Example` for each tumour of a batch of numpy arrays."""
    spans = {group: list(pairwise([0, *accumulate(batch[f"{group}_count"].tolist())])) for group in groups(schema)}
    batch = batch | {name: tf.cast(batch[name], field.packed).numpy() for name, field in schema.items() if field.packed}
    columns = [
        [batch[name][start:end] for start, end in spans[field.group]] if field.group else batch[name][:, None]
        for name, field in schema.items()
    ]
    for values in zip(*columns, strict=True):
        example = tf.train.Example()
        features = example.features.feature
        for (name, field), value in zip(schema.items(), values, strict=True):
            feature = features[name]
            if field.packed:
                feature.bytes_list.value.append(value.tobytes())
            else:
                getattr(feature, FEATURE_LISTS[field.dtype][0]).value.extend(value.ravel().tolist())
        yield example.SerializeToString(deterministic=True)


def parse(records: tf.Tensor, schema: Schema) -> Batch:
    """The batch that these serialised `tf.Example`s hold."""

    def layout(field: Field) -> Any:
        if field.packed:
            return tf.io.FixedLenFeature((), tf.string)
        dtype = FEATURE_LISTS[field.dtype][1]
        if field.group:
            return tf.io.RaggedFeature(dtype)
        return tf.io.FixedLenFeature(field.shape, dtype, tf.zeros(field.shape, dtype) if field.optional else None)

    parsed = tf.io.parse_example(records, {name: layout(field) for name, field in schema.items()})
    batch = {}
    for name, field in schema.items():
        values = parsed[name]
        if field.packed:
            sizes = tf.strings.length(values) // tf.as_dtype(field.packed).size
            values = tf.io.decode_raw(tf.strings.reduce_join(values) if field.group else values, field.packed)
        elif field.group:
            sizes, values = tf.cast(values.row_lengths(), tf.int32), values.values
        batch[name] = tf.reshape(tf.cast(values, field.dtype), (-1, *field.shape))
        if field.group:
            batch[f"{field.group}_count"] = sizes // prod(field.shape)
    return batch


def owners(counts: tf.Tensor) -> tf.Tensor:
    """For each item of a group, the row of the tumour that it belongs to."""
    ends = tf.cumsum(counts)
    total = tf.reduce_sum(counts)
    # Several times quicker than tf.repeat, and a smaller graph.
    return tf.cumsum(tf.math.unsorted_segment_sum(tf.ones_like(ends), ends, total + 1))[:total]
