import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PGOLOOP = Path(os.environ.get("PGOLOOP", ROOT / "build" / "pgoloop")).resolve()


@pytest.fixture
def pgoloop_binary():
    return PGOLOOP
