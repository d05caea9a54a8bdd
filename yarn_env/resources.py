"""Amounts of memory, vcores and custom resources, and Hadoop's units for them."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Literal, NamedTuple

from yarn_env.errors import InputError

MEMORY = "memory-mb"
VCORES = "vcores"
ExecutionType = Literal["guaranteed", "opportunistic"]

DEFAULT_MB = 1024  # for a container of unstated size, with 1 vcore

INT_MAX = 2**31 - 1
LONG_MAX = 2**63 - 1

# In Hadoop's order, which is not the order of size: every binary unit follows every decimal one.
_SCALES = {
    **{
        unit: Fraction(1000) ** power
        for power, unit in enumerate(("p", "n", "u", "m", "", "k", "M", "G", "T", "P"), start=-4)
    },
    **{
        unit: Fraction(1024) ** power
        for power, unit in enumerate(("Ki", "Mi", "Gi", "Ti", "Pi"), start=1)
    },
}
UNITS = tuple(_SCALES)
_QUANTITY = re.compile(r"([+-]?[0-9]{1,19}) ?([A-Za-z]*)")


def check_unit(unit: str) -> str:
    if unit not in _SCALES:
        known = ", ".join(filter(None, UNITS))
        raise InputError(f"unknown unit {unit!r}; the units are {known}, or none")
    return unit


def compare_units(first: str, second: str) -> int:
    """Return -1, 0 or 1 by the units' places in `UNITS`."""
    gap = UNITS.index(check_unit(first)) - UNITS.index(check_unit(second))
    return (gap > 0) - (gap < 0)


def convert(value: int, unit: str, to_unit: str) -> int:
    """Convert between units in 64 bits, dropping the fraction."""
    if unit == to_unit:
        return value
    source, target = _SCALES[check_unit(unit)], _SCALES[check_unit(to_unit)]
    factor = source / target
    # Hadoop multiplies before it divides. If that would overflow it rounds the factor down.
    if abs(value) * source.numerator * target.denominator > LONG_MAX:
        factor = Fraction(int(factor))
        if not factor or abs(value) * factor > LONG_MAX:
            raise InputError(f"{value}{unit} overflows 64 bits when converted to {to_unit!r}")
    return int(value * factor)


class Quantity(NamedTuple):
    value: int
    unit: str = ""

    @classmethod
    def parse(cls, text: str, default_unit: str = "") -> "Quantity":
        """Read a whole number with an optional unit, such as `4` or `5Gi`."""
        match = _QUANTITY.fullmatch(text.strip())
        if match is None or abs(int(match[1])) > LONG_MAX:
            raise InputError(f"{text!r} is not a 64-bit whole number with an optional unit")
        return cls(int(match[1]), check_unit(match[2] or default_unit))

    def to(self, unit: str) -> int:
        return convert(self.value, self.unit, unit)

    def __str__(self) -> str:
        return f"{self.value}{self.unit}"


@dataclass(frozen=True)
class Resource:
    """An amount of each countable resource type. A type that is left out counts as 0."""

    memory_mb: int = 0
    vcores: int = 0
    custom: Mapping[str, Quantity] = field(default_factory=dict)

    @property
    def names(self) -> tuple[str, ...]:
        return (MEMORY, VCORES, *self.custom)

    def __getitem__(self, name: str) -> Quantity:
        if name == MEMORY:
            return Quantity(self.memory_mb, "Mi")
        if name == VCORES:
            return Quantity(self.vcores)
        return self.custom.get(name, Quantity(0))

    def with_values(self, values: Mapping[str, int]) -> "Resource":
        """Return a copy with these types' values replaced and their units kept."""
        custom = dict(self.custom)
        for name, value in values.items():
            if name not in (MEMORY, VCORES):
                custom[name] = Quantity(value, self[name].unit)
        return Resource(values.get(MEMORY, self.memory_mb), values.get(VCORES, self.vcores), custom)

    def __str__(self) -> str:
        custom = (f"{name} {amount}" for name, amount in self.custom.items() if amount.value)
        return f"<{', '.join((f'{self.memory_mb} MB', f'{self.vcores} vcores', *custom))}>"
