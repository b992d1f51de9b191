"""Altering tumours as other labs' data would: other panels, callers, annotators, purities and segmenters.

In training only, tumours are also reshuffled in ways that keep their type, so that none can be learned by heart.
"""

from tfcancer.backend import tf
from tfcancer.genome.spectra import CHANNELS
from tfcancer.models.fusion.encoding import ABSENT, CHANGES, UNNAMED
from tfcancer.models.fusion.network import BOTH
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.fusion.shifts.calls import CallShifts
from tfcancer.models.fusion.shifts.profiles import ProfileShifts
from tfcancer.models.fusion.tallies import NOTHING
from tfcancer.models.fusion.tumours import Tumours, as_float
from tfcancer.models.random import RandomGenerator
from tfcancer.shards.schema import Batch
from tfcancer.storage.formats import Tables


class Shifts:
    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self._calls, self._profiles = CallShifts(tables, settings), ProfileShifts(tables)

    def __call__(self, tumours: Tumours, labels: tf.Tensor, random: RandomGenerator) -> None:
        if random.purpose == "training":
            self._calls.move_passengers(tumours, random)
            self._profiles.swap_chromosomes(tumours, labels, random)
        if random.purpose != "plain":
            self._calls.call_differently(tumours, random)
            self._profiles.segment_differently(tumours, random)
        count = tumours.count
        tumours.assay = tf.where(random.chance(0.4, count) & (tumours.assay != ABSENT), UNNAMED, tumours.assay)
        tumours.sex *= tf.cast(random.chance(0.8, count), tf.int32)
        tumours.age = tf.where(random.chance(0.5, count), tumours.age, -1.0)
        tumours.spectrum *= as_float(random.chance(0.5, count, 1))


def with_counting_noise(fed: Batch, random: RandomGenerator) -> Batch:
    """Exact counts would identify a tumour, so they are drawn again with part of their Poisson noise."""
    changes, spectrum = fed["changes"], fed["spectrum"]
    changes += 0.5 * random.normal(tf.shape(changes)[0], CHANGES) * tf.sqrt(changes + 0.3) * fed["is_whole"]
    spectrum += 0.7 * random.normal(tf.shape(spectrum)[0], len(CHANNELS)) * tf.sqrt(spectrum / (fed["calls"] + 10))
    return fed | {"changes": tf.nn.relu(changes), "spectrum": tf.nn.relu(spectrum)}


def partly_hidden(fed: Batch, random: RandomGenerator) -> Batch:
    """Calibration needs each kind of input, so a tumour that has both is also seen with either hidden."""
    both, hidden = fed["available"][:, BOTH] > 0, random.uniform(tf.size(fed["reading"]))
    return fed | {
        "reading": tf.where(both & (hidden < 0.2), NOTHING, fed["reading"]),
        "has_profile": fed["has_profile"] & ~(both & (hidden > 0.6)),
    }
