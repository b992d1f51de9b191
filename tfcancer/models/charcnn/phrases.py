"""A sentence's mutations, each read back into its fields and written again at one width."""

from tfcancer.backend import tf
from tfcancer.genome.chromosomes import NAMES
from tfcancer.shards.schema import Batch, Field

# The characters of " 17 007577120 c>t mis f.", and the place of one near the middle of its position.
PHRASE_WIDTH, POSITION_MIDDLE = 24, 10
POSITION_DIGITS = 9
FIELDS = {
    **dict.fromkeys(("chromosome", "position"), Field("int32", group="mutation")),
    **dict.fromkeys(("change", "consequence", "sex"), Field("string", group="mutation")),
}


def split_phrases(sentences: tf.Tensor) -> tf.RaggedTensor:
    """Each tumour's phrases, without their full stops."""
    return tf.strings.split(sentences, ".")[:, :-1]


def mutations_of(sentences: tf.Tensor) -> Batch:
    """The sentences' FIELDS. An allele of several bases becomes `+`."""
    phrases = split_phrases(sentences)
    words = tf.reshape(tf.strings.split(phrases.values, " ").values, (-1, len(FIELDS)))
    fields = dict(zip(FIELDS, tf.unstack(words, axis=1), strict=True))
    changes, places = tf.unique(fields["change"])
    return fields | {
        "chromosome": 1 + tf.argmax(fields["chromosome"][:, None] == [name.lower() for name in NAMES], 1, tf.int32),
        "position": tf.strings.to_number(fields["position"], tf.int32),
        "change": tf.gather(tf.strings.regex_replace(changes, "[^>]{2,}", "+"), places),
        "mutation_count": tf.cast(phrases.row_lengths(), tf.int32),
    }


def fixed_width_phrases(mutations: Batch) -> tf.Tensor:
    """With padded numbers, a field always has the same place in a pooling window, and so is learned only once."""
    words = mutations | {
        "chromosome": tf.gather([f" {name.lower():0>2}" for name in NAMES], mutations["chromosome"] - 1),
        "position": tf.as_string(mutations["position"], width=POSITION_DIGITS, fill="0"),
    }
    return tf.strings.join([words[name] for name in FIELDS], " ")
