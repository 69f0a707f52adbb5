import pytest

import samedyn as sd


@pytest.fixture
def read(tmp_path):
    def read_content(text, name="a.csv", **options):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return sd.read(tmp_path / name, **options)

    return read_content
