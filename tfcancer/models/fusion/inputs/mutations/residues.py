"""What the genetic code says of a substitution whose amino acid is known, and amino acid changes as features."""

from itertools import product
from typing import Any

import numpy as np

from tfcancer.backend import tf
from tfcancer.genome.genetic_code import residues_after
from tfcancer.models.fusion.inputs.mutations.variants import (
    AMINO_ACIDS,
    CONTEXTS,
    LETTERS,
    SILENT,
    TRUNCATING,
    UNKNOWN,
    Variants,
)
from tfcancer.models.random import RandomGenerator
from tfcancer.models.tensors import as_int

# For each codon context, in their order: its amino acid, and what each codon of that amino acid would become.
_OUTCOMES = [
    (residue, list(residues_after(residue, place, "ACGT".replace(base, ""), base)))
    for residue, place, base in product(AMINO_ACIDS, range(3), "ACGT")
]
# The changes of amino acid that one substitution can make. As a protein change's `context` they follow the others.
RESIDUE_CHANGES = sorted({(old, new) for old, outcomes in _OUTCOMES for new in outcomes if new != old})
_NUMBERS = {change: number for number, change in enumerate(RESIDUE_CHANGES, CONTEXTS + 1)}
# Every count of outcomes, from 1 to 6, divides this.
_DRAWS = 60


def with_certain_effects(variants: Variants) -> Variants:
    """Give unannotated substitutions their effect, where every codon of the amino acid would give the same."""
    effects = np.full(1 + CONTEXTS + len(RESIDUE_CHANGES), UNKNOWN, np.int32)
    for context, (old, outcomes) in enumerate(_OUTCOMES, 1):
        effects[context] = TRUNCATING if set(outcomes) == {"*"} else SILENT if set(outcomes) == {old} else UNKNOWN
    certain = tf.gather(effects, variants.context)
    return variants._replace(effect=tf.where(variants.effect == UNKNOWN, certain, variants.effect))


def residue_change(old: Any, new_letter: Any) -> tf.Tensor:
    """A protein change's context, from its old amino acid's place in AMINO_ACIDS (-1 if unknown) and its new letter."""
    table = np.zeros((1 + len(AMINO_ACIDS), LETTERS), np.int32)
    for (residue, new), number in _NUMBERS.items():
        table[1 + AMINO_ACIDS.index(residue), ord(new) % LETTERS] = number
    return tf.gather(table.ravel(), (1 + old) * LETTERS + new_letter)


def drawn_residue_change(contexts: Any, random: RandomGenerator) -> tf.Tensor:
    """The contexts of substitutions once they are listed as protein changes. The codon is unknown, and so is drawn."""
    table = np.zeros((1 + CONTEXTS + len(RESIDUE_CHANGES), _DRAWS), np.int32)
    table[1 + CONTEXTS :] = np.array(list(_NUMBERS.values()))[:, None]
    for context, (old, outcomes) in enumerate(_OUTCOMES, 1):
        table[context] = np.resize([_NUMBERS.get((old, new), 0) for new in outcomes], _DRAWS)
    return tf.gather(table.ravel(), contexts * _DRAWS + as_int(random.uniform(tf.size(contexts)) * _DRAWS))
