import os
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

from samedyn.cli import main

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")
os.environ["MPLBACKEND"] = "agg"

ROOT = Path(__file__).parent.parent


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def shared():
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public recordings are not at ../shared/data")
    return folder


@dataclass
class Finished:
    code: int
    out: str
    err: str


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["samedyn", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main()
        return Finished(ended.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def write_csv(tmp_path):
    def write(name, values, header="x,y,z"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, values, "%.8g", ",", header=header, comments="", encoding="utf-8")
        return path

    return write
