import pytest

from aes.fitting import classifier


@pytest.fixture(scope="package", autouse=True)
def _short_stage2():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(classifier, "LEAST_STEPS", 1)
        yield
