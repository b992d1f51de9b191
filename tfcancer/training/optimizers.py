"""The optimisers and learning-rate schedules that settings can name."""

from collections.abc import Sequence
from typing import Any

from tfcancer.backend import keras, tf
from tfcancer.models.family import Family
from tfcancer.models.settings import Settings

# The cosine schedule rises for this share of the steps, from the peak divided by this.
WARM_UP_SHARE, WARM_UP_FACTOR = 0.08, 25
SGD_MOMENTUM = 0.9


class FusedAdamW(keras.optimizers.Adam):
    """AdamW with each update in one pass over memory. Keras takes ten, which on a CPU can outlast the network.

    Args:
        learning_rate: a number or a schedule.
        decays: each variable's weight decay, in the order in which `build` is given them.
    """

    def __init__(self, learning_rate: Any, decays: Sequence[float]) -> None:
        super().__init__(learning_rate)
        self._decays = tuple(decays)

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        index = self._get_variable_index(variable)
        if self._decays[index]:
            variable.assign(variable * (1 - learning_rate * self._decays[index]))
        step = tf.cast(self.iterations + 1, tf.float32)
        tf.raw_ops.ResourceApplyAdam(
            var=variable.handle,
            m=self._momentums[index].handle,
            v=self._velocities[index].handle,
            beta1_power=self.beta_1**step,
            beta2_power=self.beta_2**step,
            lr=learning_rate,
            beta1=self.beta_1,
            beta2=self.beta_2,
            epsilon=self.epsilon,
            grad=tf.convert_to_tensor(gradient),
        )


def schedule(settings: Settings, steps: int) -> Any:
    """The learning rate over a run of this many steps."""
    schedules, peak = keras.optimizers.schedules, settings.learning_rate
    if settings.schedule == "cosine":
        warm_up = int(steps * WARM_UP_SHARE)
        return schedules.CosineDecay(
            peak / WARM_UP_FACTOR, steps - warm_up, warmup_target=peak, warmup_steps=max(warm_up, 1)
        )
    if settings.schedule == "quarters":
        return schedules.ExponentialDecay(peak, max(steps // 4, 1), 0.1, staircase=True)
    return peak


def optimizer_for(family: Family[Any], steps: int) -> keras.optimizers.Optimizer:
    """The built optimiser for a run of this many steps."""
    settings, weights = family.settings, family.network.trainable_variables
    if settings.optimizer == "sgd":
        optimizer = keras.optimizers.SGD(schedule(settings, steps), momentum=SGD_MOMENTUM)
        # Caffe's weight decay, which DeepCNA used, is a gradient and so gathers momentum. Keras' does not.
        for weight in weights:
            if decay := family.weight_decay(weight):
                weight.regularizer = keras.regularizers.L2(decay / 2)
    else:
        optimizer = FusedAdamW(schedule(settings, steps), [family.weight_decay(weight) for weight in weights])
    optimizer.build(weights)
    return optimizer
