import numpy as np
import pytest


@pytest.fixture(scope="package", autouse=True)
def _no_cache_of_the_user_s(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AES_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture
def embeddings(tmp_path):
    random, labels = np.random.default_rng(0), np.repeat([7, 30, 100], [60, 30, 5])
    features = 1000 * (np.eye(101)[labels][:, [7, 30, 100, 0]] + 0.1 * random.normal(size=(95, 4))) + 5000
    np.savez(tmp_path / "data.npz", features=features, labels=labels)
    return tmp_path / "data.npz"
