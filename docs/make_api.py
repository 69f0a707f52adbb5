"""Writes docs/api.md from the docstrings: python docs/make_api.py."""

import inspect
import re
from pathlib import Path

import samedyn as sd

INTRODUCTION = """# API

Generated from the docstrings by `python docs/make_api.py`. Only the names on this page are
public. Data is positional, options are keyword-only, and `rng` is a seed or a NumPy `Generator`.
Bad input raises `sd.InputError`, a `ValueError`.
"""


def signature(item):
    if inspect.isclass(item) and (
        issubclass(item, BaseException | str) or inspect.isabstract(item)
    ):
        return ""
    if item.__name__ in (
        "Comparison",
        "Change",
        "ChangePoints",
        "Band",
        "Finding",
        "Mixing",
        "Significance",
        "Coco",
        "Embedding",
        "Independence",
    ):
        return ""
    parameters = [
        p.replace(annotation=p.empty) for p in inspect.signature(item).parameters.values()
    ]
    return str(inspect.Signature([p for p in parameters if p.name != "self"]))


def entry(name, item):
    text = f"### {name}\n\n"
    text += f"`{name}{signature(item)}`\n\n" * bool(signature(item))
    text += inspect.cleandoc(item.__doc__) + "\n"
    members = vars(item).items() if inspect.isclass(item) else []
    described = [
        (key, value)
        for key, value in members
        if key[0] != "_" and isinstance(value, property | type(entry))
    ]
    lines = [
        f"- `.{key}{'' if isinstance(value, property) else signature(value)}`: "
        + re.sub(r"\s+", " ", value.__doc__)
        for key, value in described
        if value.__doc__
    ]
    return text + "\n" * bool(lines) + "".join(line + "\n" for line in lines)


def api():
    modules = [
        sd,
        *(getattr(sd, name) for name in sd.__all__ if inspect.ismodule(getattr(sd, name))),
    ]
    parts = [INTRODUCTION]
    for module in modules:
        prefix = module.__name__.replace("samedyn", "sd")
        parts.append(f"## {prefix}\n" + (f"\n{module.__doc__}\n" if module is not sd else ""))
        items = {name: getattr(module, name) for name in module.__all__}
        parts += [
            entry(f"{prefix}.{name}", item)
            for name, item in items.items()
            if not inspect.ismodule(item)
        ]
    return "\n".join(parts)


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(api(), encoding="utf-8")
