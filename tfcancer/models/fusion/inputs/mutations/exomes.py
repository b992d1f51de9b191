"""Panels filled out to exomes, so that a type seen only on panels is known in an exome too.

A panel keeps its own calls, and borrows the passengers of a real exome that is like it. Passengers drawn at random
would not do: the network learns to tell them from real ones, and then expects such types only among the simulated.
"""

import numpy as np

from tfcancer.backend import tf
from tfcancer.cohort.taxonomy import group_of
from tfcancer.models.family import TRAINING_ONLY
from tfcancer.models.fusion.inputs.mutations.variants import EXOME, NAMED_PANEL, NO_BASES
from tfcancer.models.fusion.inputs.mutations.vocabulary import EXOME_SHARE_OFFSET, USUAL_MIX, driver_weights, key_places
from tfcancer.models.fusion.settings import FusionSettings
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_float, as_int, count_matrix, row_sums
from tfcancer.shards.schema import Batch, owners
from tfcancer.storage.formats import Tables

# Panels are sequenced deeper, so an exome finds about this share of the passengers that a panel's rate implies.
EXOME_SENSITIVITY = 0.75
# A driver gene's calls count this much less as a sign of a panel's passenger rate.
DRIVER_DISCOUNT = 0.6
# A number in this range is added to a panel's passengers, since a tumour with none there still has some elsewhere.
PASSENGER_PSEUDOCOUNT = (0.15, 0.9)
# The spread of the logarithm of a donor's burden around what the panel implies.
BURDEN_SPREAD = 0.5
# A donor's mix is compared with the panel's own calls and this many in the mix of its class.
CLASS_MIX_CALLS = 12
# How much a donor of the same class, and of the same group, is preferred, in log-odds.
SAME_CLASS, SAME_GROUP = 2.0, 2.0
# A donor's calls in a gene with a driver weight above this say too much of its own type to be borrowed.
MOST_DRIVER_WEIGHT = 0.4
# `exome_share` is multiplied by NEED for a class with these shares of real exomes, and in proportion between them.
REAL_EXOME_SHARES, NEED = (0, 0.15), (3.0, 0.5)
NO_DONOR = -1e9


class SimulatedExomes:
    def __init__(self, tables: Tables, settings: FusionSettings) -> None:
        self._tables, self._share, self._driver = tables, settings.exome_share, driver_weights(tables)
        self._key_places = key_places(tables)
        # Exomes miss the TERT promoter, which is the last gene.
        self._coverage = (tables["key_genes"] < len(self._driver) - 1).astype(np.float32)

    def fill_out(self, tumours: Batch, random: RandomGenerator) -> tf.Tensor:
        """In training, turn some of the batch's panels into exomes. Returns which."""
        assay, variants, count = tumours["assay"], tumours["variants"], tf.size(tumours["assay"])
        if random.purpose != "training":
            return tf.zeros([count], tf.bool)
        sizes = as_int(variants.counts(count))
        is_donor = (assay == EXOME) & (variants.counts(count, variants.change < NO_BASES) > 0)
        filled = random.chance(self._share * self._need(tumours["label"]), count) & (assay == NAMED_PANEL)
        filled &= tf.reduce_any(is_donor)
        donor = self._donors(tumours, is_donor, random)

        lent = tf.gather(sizes, donor) * as_int(filled)
        owner = owners(lent)
        shift = tf.gather(tf.cumsum(sizes, exclusive=True), donor) - tf.cumsum(lent, exclusive=True)
        borrowed = variants.take(tf.range(tf.size(owner)) + tf.gather(shift, owner))._replace(owner=owner)
        covered = tf.pad(tumours["covered"], [[0, 0], [0, 1]])
        on_panel = tf.gather_nd(covered, tf.stack([owner, tf.gather(self._key_places, borrowed.gene)], 1)) > 0
        is_passenger = (borrowed.site == 0) & (tf.gather(self._driver, borrowed.gene) <= MOST_DRIVER_WEIGHT)

        tumours["variants"] = variants.followed_by(borrowed.where(is_passenger & ~on_panel))
        tumours["assay"] = tf.where(filled, EXOME, assay)
        tumours["exome_share"] = tf.where(filled, 1.0, tumours["exome_share"])
        tumours["covered"] = tf.where(filled[:, None], self._coverage, tumours["covered"])
        # The regional rates must be those that were counted without the donor.
        tumours["passengers_row"] = tf.where(filled, tf.gather(tumours["row"], donor), tumours["row"])
        return filled

    def _need(self, labels: tf.Tensor) -> tf.Tensor:
        shares = self._tables.get(f"{TRAINING_ONLY}exome_shares", np.ones(1, np.float32))
        need = np.interp(shares, REAL_EXOME_SHARES, NEED).astype(np.float32)
        return tf.gather(need, tf.minimum(labels, len(need) - 1))

    def _donors(self, tumours: Batch, is_donor: tf.Tensor, random: RandomGenerator) -> tf.Tensor:
        """For each panel, an exome of the batch, drawn by how well its burden, its mix and its type fit."""
        variants, count, classes = tumours["variants"], tf.size(is_donor), self._tables[f"{TRAINING_ONLY}classes"]
        is_passenger = (variants.site == 0) & (variants.change < NO_BASES)
        kinds, weights = (
            tf.minimum(variants.change // 2, len(USUAL_MIX) - 1),
            1 - DRIVER_DISCOUNT * tf.gather(self._driver, variants.gene),
        )
        own = count_matrix(variants.owner, kinds, (count, len(USUAL_MIX)), is_passenger, weights)
        label = tf.minimum(tumours["label"], len(classes))
        mixes = self._tables.get(f"{TRAINING_ONLY}class_mixes", USUAL_MIX[None])
        wanted = own + CLASS_MIX_CALLS * tf.gather(mixes, tf.minimum(label, len(mixes) - 1))
        offered = own + CLASS_MIX_CALLS * USUAL_MIX
        fit = tf.matmul(wanted, tf.math.log(offered / row_sums(offered)), transpose_b=True)

        seen = row_sums(own) + random.between(*PASSENGER_PSEUDOCOUNT, count, 1)
        burden = EXOME_SENSITIVITY * seen / (tumours["exome_share"][:, None] + EXOME_SHARE_OFFSET)
        fit -= (tf.math.log(burden / (tf.transpose(row_sums(own)) + 1)) / BURDEN_SPREAD) ** 2 / 2
        group = tf.gather(np.unique([*map(group_of, classes), ""], return_inverse=True)[1], label)
        fit += SAME_CLASS * as_float(label[:, None] == label) + SAME_GROUP * as_float(group[:, None] == group)
        gumbel = -tf.math.log(-tf.math.log(random.between(1e-6, 1 - 1e-6, count, count)))
        return tf.argmax(tf.where(is_donor, fit + gumbel, NO_DONOR), 1, tf.int32)
