"""What `--select` means: names, patterns and comma-separated lists, the same in every format."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from samedyn.errors import InputError
from samedyn.phrases import listing
from samedyn.recording.table import NOT_SELECTED, NoSuchColumn, Table


def choose(
    path: Path, choices: Collection[str], select: str | None, what: str = "arrays"
) -> list[str]:
    """The choices that `select` names, in its order. Without it there must be only one."""
    if not choices:
        raise InputError(f"{path} holds no {what} of numbers.")
    if select is None and len(choices) == 1:
        return list(choices)
    problem = f"holds several {what}"
    if select is not None:
        if whole := matching(choices, select):
            return whole
        found = {item.strip(): matching(choices, item) for item in select.split(",")}
        if all(found.values()):
            return list(dict.fromkeys(choice for each in found.values() for choice in each))
        item = next(item for item in found if not found[item])
        namesakes = _ending_in(choices, item)
        problem = f"has {'more than one' if namesakes else 'no'} {item!r}"
        choices = namesakes or choices
    raise InputError(f"{path} {problem}. Choose with --select: {listing(choices, 30)}.")


def matching(choices: Collection[str], item: str) -> list[str]:
    """By the name itself, or else as a group or struct, as a last part, or as a pattern."""
    if item in choices:
        return [item]
    wanted, keys = _key(item), {choice: _key(choice) for choice in choices}
    last = _ending_in(choices, item)
    return (
        [choice for choice, key in keys.items() if key == wanted]
        or [choice for choice, key in keys.items() if key.startswith(f"{wanted}/")]
        or (last if len(last) == 1 else [])
        or [
            choice
            for choice, key in keys.items()
            if fnmatchcase(key, wanted) or ("*" in wanted and fnmatchcase(key, f"*/{wanted}"))
        ]
    )


def _ending_in(choices: Collection[str], item: str) -> list[str]:
    return [choice for choice in choices if _key(choice).endswith(f"/{_key(item)}")]


def _key(name: str) -> str:
    return name.strip().replace(".", "/").strip("/").casefold()


def short_names(keys: Sequence[str]) -> list[str]:
    """Without their groups, where that still tells them apart."""
    names = [re.split("[./]", key)[-1] for key in keys]
    return names if len(set(names)) == len(names) else list(keys)


def narrowed(table: Table, select: str | None) -> Table:
    """In a file of one table, `select` names columns. It may be meant for another file."""
    if select is None:
        return table
    try:
        chosen = table.find(select) if table.header else None
    except NoSuchColumn:
        chosen = None
    if chosen is None:
        note = f"--select {select} names nothing here, so the whole table was read."
        return replace(table, notes=[*table.notes, note])
    others = {index: NOT_SELECTED for index in range(len(table.columns)) if index not in chosen}
    return replace(table, stated={**others, **table.stated})
