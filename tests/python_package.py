"""Imports the Python package from the build folder, here and in the processes that the tests start."""

import os
import sys
from pathlib import Path

import pytest
from conftest import QC

FOLDER = Path(QC).parents[1] / "python"
sys.path.insert(0, str(FOLDER))
os.environ["PYTHONPATH"] = str(FOLDER)
qc = pytest.importorskip("qc", reason="configure with -DQC_PYTHON=ON, as ./dev test does")
