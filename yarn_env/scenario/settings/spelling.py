"""Checks the names of the Hadoop properties that a user types."""

import difflib
import re
from collections.abc import Mapping

from yarn_env.errors import InputError
from yarn_env.scenario.settings import names
from yarn_env.scenario.settings.ignored import why_not_modelled
from yarn_env.scenario.settings.model import Settings
from yarn_env.scenario.settings.names import CAPACITY, NM
from yarn_env.scenario.settings.properties import as_text
from yarn_env.scenario.settings.resource_types import TYPES

# Properties with a queue, label or type in their name: how they begin, and how they may end.
_FAMILIES = {
    re.escape(CAPACITY) + r"root\.(.+\.)?": (
        "queues",
        "capacity",
        "maximum-capacity",
        "maximum-am-resource-percent",
        "maximum-allocation",
        "maximum-allocation-mb",
        "maximum-allocation-vcores",
        "accessible-node-labels",
        "default-node-label-expression",
        "acl_submit_applications",
        "acl_administer_queue",
        "allow-zero-capacity-sum",
        "state",
    ),
    re.escape(TYPES) + r"\..+\.": (
        "units",
        "type",
        "tags",
        "minimum-allocation",
        "maximum-allocation",
    ),
}


def check_keys(given: Mapping[str, object], settings: Settings | None = None) -> None:
    """Refuse what a user typed if it would silently have no effect, and suggest a spelling.

    With the `settings` that came of it, a key for a queue or type that does not exist fails too.
    """
    defaults = Settings.from_properties({}).properties
    fixed = [*defaults, TYPES, names.ENFORCED_PARTITIONS]
    for key, value in given.items():
        if defaults.get(key) in ("true", "false"):
            if as_text(value).strip().lower() not in ("true", "false"):
                raise InputError(f"{key} is {value!r}: expected true or false")
        elif why_not_modelled(key):
            continue
        known = fixed + [
            start[0] + ending
            for pattern, endings in _FAMILIES.items()
            if (start := re.match(pattern, key))
            for ending in endings
        ]
        if key not in known and not key.startswith(NM + "resource-type."):
            raise InputError(
                f"{key!r} is not a setting that the simulator knows{_hint(key, known)}"
            )
        if settings is not None and key not in settings.properties:
            raise InputError(
                f"{key!r} would have no effect: it names a queue or resource type that is not "
                f"configured, or another key overrides it{_hint(key, list(settings.properties))}"
            )


def _hint(key: str, known: list[str]) -> str:
    # People often give only the end of a long name.
    close = [name for name in known if name.endswith(f".{key.strip().lower()}")]
    close = close or difflib.get_close_matches(key.lower(), known, n=1, cutoff=0.75)
    return f"; did you mean {' or '.join(close[:3])}?" if close else ""
