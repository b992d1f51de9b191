"""Where training runs, and at what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

from tfcancer.backend import keras, tf
from tfcancer.errors import UserError
from tfcancer.process import processor_has


@dataclass(frozen=True)
class Devices:
    """How a run is distributed. `worker` is this process's number among the `workers`, and 0 is the chief."""

    strategy: tf.distribute.Strategy
    worker: int = 0
    workers: int = 1

    @property
    def is_chief(self) -> bool:
        return self.worker == 0

    @property
    def local_replicas(self) -> int:
        return int(self.strategy.num_replicas_in_sync) // self.workers


@cache
def devices() -> Devices:
    """Every visible GPU, else the CPU; on each worker, where TF_CONFIG names several.

    Workers must find each other before TensorFlow runs its first operation, so call this early.
    """
    os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")
    if not os.environ.get("TF_CONFIG"):
        local = tf.config.list_logical_devices("GPU") or tf.config.list_logical_devices("CPU")
        return Devices(tf.distribute.MirroredStrategy([device.name for device in local]))
    try:
        cluster = tf.distribute.cluster_resolver.TFConfigClusterResolver()
        tasks = cluster.cluster_spec().as_dict()
        members = [(role, index) for role in ("chief", "worker") for index in range(len(tasks.get(role, ())))]
        worker = members.index((cluster.task_type, cluster.task_id))
    except (ValueError, TypeError, AttributeError) as error:
        raise UserError("TF_CONFIG does not name a cluster with this worker in it. Mend it or unset it.") from error
    return Devices(tf.distribute.MultiWorkerMirroredStrategy(cluster), worker, len(members))


def has_bfloat16() -> bool:
    if gpus := tf.config.get_visible_devices("GPU"):
        details = map(tf.config.experimental.get_device_details, gpus)
        return all(gpu.get("compute_capability", (0, 0)) >= (8, 0) for gpu in details)
    return processor_has("avx512_bf16")


@contextmanager
def precision(name: str) -> Iterator[None]:
    """Layers made inside compute at this precision."""
    before = keras.config.dtype_policy()
    keras.config.set_dtype_policy(name if name != "auto" else "mixed_bfloat16" if has_bfloat16() else "float32")
    try:
        yield
    finally:
        keras.config.set_dtype_policy(before)
