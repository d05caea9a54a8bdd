"""Sets of up to 64 members in one word, alike when compiled and when not."""

from typing import Any

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros
from numba.extending import overload

from yarn_env.jit.kernel import kernel

_ONE: Any = np.int64(1)  # unlike Python's 1, it shifts into the sign bit


@kernel
def bit(position: int) -> int:
    return _ONE << position


def top_bit(bits: int) -> int:
    return (int(bits) % 2**64).bit_length() - 1


overload(top_bit)(lambda bits: lambda bits: 63 - leading_zeros(bits))
