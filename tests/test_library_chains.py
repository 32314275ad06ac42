"""A seeded share of the random chains of library calls."""

import pytest
from conftest import QC
from library_chains.chains import fault, generate

COUNTS = {"reference": 10, "cpu": 20}


def assert_agree(seeds, device, folder, large=False):
    for seed in seeds:
        chain = generate(seed, large)
        assert fault(chain, QC, device, folder) is None, f"seed {seed}:\n{chain.script()}"


def test_small_images_on_the_paths_of_large_ones(device, tmp_path, monkeypatch):
    monkeypatch.setenv("QC_SMALL_THRESHOLDS", "1")
    assert_agree(range(COUNTS.get(device, 2)), device, tmp_path)


@pytest.mark.parametrize("seed", range(100, 103))
def test_large_images(seed, tmp_path):
    assert_agree([seed], "cpu", tmp_path, large=True)
