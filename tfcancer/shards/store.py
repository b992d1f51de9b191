"""A folder of shards with its manifest, on a disk or in object storage."""

import hashlib
import importlib
import json
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel

from tfcancer.backend import tf
from tfcancer.cohort.tables import LOOKED_FOR, SAMPLE_DEFAULTS
from tfcancer.errors import UserError
from tfcancer.shards.schema import Batch, Field, Schema, serialize
from tfcancer.storage.formats import Header, Tables, pack_tables, unpack_tables
from tfcancer.storage.staging import staged

MANIFEST, SAMPLES, TABLES = "manifest.json", "samples.jsonl", "tables.npz"
# Every record carries its row of the sample table, which is where labels and folds are looked up.
ROW = {"row": Field("int32")}


class StoredFile(BaseModel):
    name: str
    sha256: str


class Manifest(Header):
    tumours: int
    fields: dict[str, Field]
    settings: dict[str, list[str]]
    shards: list[StoredFile]
    samples: StoredFile
    tables: StoredFile


@dataclass(frozen=True)
class Shards:
    """A prepared cohort.

    Attributes:
        files: the paths of its TFRecord files.
        manifest: its family, fields and checksums.
        samples: the sample table, which each record's `row` indexes.
        tables: what `Family.reference` fixed, such as DeepCNA's genes.
    """

    files: list[str]
    manifest: Manifest
    samples: pd.DataFrame
    tables: Tables


def write_records(folder: Path, batches: Iterable[Batch], schema: Schema) -> list[str]:
    """Write each batch of numpy arrays as one shard."""
    files = []
    for number, batch in enumerate(batches):
        files.append(str(folder / f"tumours-{number:05}.tfrecord"))
        with storage_errors(files[-1]), tf.io.TFRecordWriter(files[-1]) as writer:
            for record in serialize(batch, {**schema, **ROW}):
                writer.write(record)
    return files


def write_shards(
    out: str,
    batches: Iterable[Batch],
    schema: Schema,
    samples: pd.DataFrame,
    tables: Tables,
    family: str,
    settings: dict[str, list[str]],
    overwrite: bool = False,
) -> Shards:
    """Write a folder of shards. It appears only when it is whole.

    Args:
        out: a path, or an address in object storage.
        batches: the records of each shard, with their `row`.
        schema: their fields.
        samples: the sample table.
        tables: what `Family.reference` fixed.
        family: its name.
        settings: what the records were prepared with.
        overwrite: whether to replace earlier shards.
    """
    with _staged_anywhere(out, overwrite) as folder:
        folder.mkdir()
        files = write_records(folder, batches, schema)
        samples.to_json(folder / SAMPLES, orient="records", lines=True, double_precision=15)
        (folder / TABLES).write_bytes(pack_tables(tables))
        *shards, listing, arrays = (
            StoredFile(name=file.name, sha256=_digest(str(file)))
            for file in (*map(Path, files), folder / SAMPLES, folder / TABLES)
        )
        manifest = Manifest(
            family=family,
            tumours=len(samples),
            fields=dict(schema),
            settings=settings,
            shards=shards,
            samples=listing,
            tables=arrays,
        )
        (folder / MANIFEST).write_text(manifest.model_dump_json(indent=1))
    files = [tf.io.gfile.join(out, shard.name) for shard in shards]
    for name in set(tf.io.gfile.listdir(out)) - {shard.name for shard in shards}:
        if Path(name).match("tumours-[0-9][0-9][0-9][0-9][0-9].tfrecord"):
            tf.io.gfile.remove(tf.io.gfile.join(out, name))
    return Shards(files, manifest, samples, tables)


def open_shards(folder: str | Path) -> Shards:
    """Open what `prepare` wrote, after checking every file against the manifest.

    Args:
        folder: a path, or an address in object storage.
    """
    folder = str(folder)
    _register_scheme(folder)
    with storage_errors(folder):
        path = tf.io.gfile.join(folder, MANIFEST)
        if not tf.io.gfile.exists(path):
            raise UserError(f"{folder} has no {MANIFEST}. Name a folder that `tfcancer prepare` wrote.")
        manifest = Manifest.parse(_read(path), path)
        *files, samples, tables = (
            _verified(folder, file) for file in (*manifest.shards, manifest.samples, manifest.tables)
        )
        rows = [json.loads(line) for line in _read(samples).splitlines()]
        # Format 1 had fewer columns. Its records lack only optional fields, and so need no change.
        defaults = SAMPLE_DEFAULTS | dict.fromkeys(LOOKED_FOR.values(), False)
        table = pd.DataFrame([row | {name: defaults[name] for name in defaults if name not in row} for row in rows])
        return Shards(files, manifest, table.fillna(np.nan), unpack_tables(_read(tables), tables))


@contextmanager
def storage_errors(path: object) -> Iterator[None]:
    """Turn TensorFlow's file errors into a UserError that names `path`."""
    try:
        yield
    except tf.errors.OpError as error:
        raise UserError(f"{path}: {error.message.strip()}. Check the path, its permissions and the space.") from error


def _verified(folder: str, file: StoredFile) -> str:
    path = tf.io.gfile.join(folder, file.name)
    if not tf.io.gfile.exists(path):
        raise UserError(f"{path} is missing. Restore it, or run `tfcancer prepare` again.")
    if _digest(path) != file.sha256:
        raise UserError(f"{path} is damaged: its checksum differs. Restore it, or run `tfcancer prepare` again.")
    return str(path)


def _read(path: str) -> bytes:
    with tf.io.gfile.GFile(path, "rb") as file:
        return bytes(file.read())


def _digest(path: str) -> str:
    return hashlib.sha256(_read(path)).hexdigest()


def _register_scheme(path: str) -> None:
    if path.startswith("s3://"):
        try:
            importlib.import_module("tensorflow_io")
        except ImportError as error:
            raise UserError(f'{path} needs tensorflow-io. In the checkout, run: pip install ".[s3]"') from error


@contextmanager
def _staged_anywhere(out: str, overwrite: bool) -> Iterator[Path]:
    if "://" not in out:
        with staged(Path(out), overwrite) as folder:
            yield folder
        return
    _register_scheme(out)
    with storage_errors(out), tempfile.TemporaryDirectory() as scratch:
        if tf.io.gfile.exists(tf.io.gfile.join(out, MANIFEST)) and not overwrite:
            raise UserError(f"{out} already holds shards. Name another place, or add --overwrite to replace them.")
        folder = Path(scratch, "shards")
        yield folder
        # Object stores cannot rename a folder, so the manifest's arrival is what makes the shards whole.
        for file in sorted(folder.iterdir(), key=lambda path: path.name == MANIFEST):
            with tf.io.gfile.GFile(tf.io.gfile.join(out, file.name), "wb") as copy:
                copy.write(file.read_bytes())
