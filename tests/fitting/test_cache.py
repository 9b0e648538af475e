"""The cache makes a refit cheap, and never changes its result."""

import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import Distribution

import pytest

from aes.backbones.extract import plain_features
from aes.fitting import cache
from tests.fitting.helpers import backbone, fails, run
from tests.helpers import write_images


class Fits:
    """Calling it fits the data, and returns how many images went through the network."""

    def __init__(self, folder):
        self.folder, self.blocks, self.stop_at = folder, [], None
        self.command = (
            "fit",
            folder / "data",
            *backbone(folder),
            "--frozen",
            "--heads",
            "bs",
            "--force",
            "--out",
            folder / "m",
        )

    def counted(self, network, pixels, *settings):
        if len(self.blocks) == self.stop_at:
            raise KeyboardInterrupt
        self.blocks.append(len(pixels.unique(dim=0)))  # a short batch is filled with repeats
        return plain_features(network, pixels, *settings)

    def __call__(self, *more):
        self.blocks, self.stop_at = [], None
        run(*self.command, *more)
        self.weights = (self.folder / "m/weights.safetensors").read_bytes()
        return sum(self.blocks)


@pytest.fixture
def fits(tmp_path, monkeypatch):
    monkeypatch.setenv("AES_CACHE", str(tmp_path / "cache"))
    for name, colour in ("red", (200, 0, 0)), ("blue", (0, 0, 200)):
        write_images(tmp_path / "data" / name, 20, colour)
    fits = Fits(tmp_path)
    monkeypatch.setattr("aes.fitting.backbone.plain_features", fits.counted)
    return fits


def test_only_new_content_is_run_and_an_interruption_loses_nothing(fits, tmp_path):
    fits.stop_at = 1
    fails("Interrupted", *fits.command)
    assert fits() == 40 - 32
    resumed = fits.weights
    assert (fits("--no-cache"), fits.weights) == (40, resumed)
    shutil.move(tmp_path / "data/red/000.png", tmp_path / "data/blue/moved.png")
    write_images(tmp_path / "data/red/later", 2, seed=1)
    before = (changed := tmp_path / "data/blue/000.png").stat()
    write_images(tmp_path / "data/blue", 1, seed=2)
    os.utime(changed, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert fits() == 3
    assert fits("--size", 48) == 42
    assert [path.stat().st_mode & 0o077 for path in (tmp_path / "cache", *tmp_path.glob("cache/*"))] == [0, 0]


def test_damage_is_noticed_and_changes_nothing(fits, tmp_path, caplog):
    fits()
    sound, file = fits.weights, tmp_path / "cache/features.sqlite"
    with sqlite3.connect(file) as database:
        database.execute("UPDATE features SET value = (SELECT value FROM features WHERE rowid = 9) WHERE rowid < 3")
    assert (fits(), fits.weights) == (2, sound)
    assert "of 2 images are damaged" in caplog.text
    file.write_bytes(b"\xff" * 5000 + file.read_bytes()[5000:])
    assert (fits(), fits.weights, fits()) == (40, sound, 0)
    assert "It starts again" in caplog.text


def test_it_can_be_off_cleared_or_out_of_reach(fits, tmp_path, monkeypatch, caplog):
    fits("--no-cache")
    assert not (tmp_path / "cache").exists()
    fits()
    (tmp_path / "cache/mine.txt").touch()
    run("cache", "clear")
    assert os.listdir(tmp_path / "cache") == ["mine.txt"]
    monkeypatch.setenv("AES_CACHE", str(tmp_path / "cache/mine.txt/below"))
    assert fits() == 40
    assert caplog.text.count("Going on without it") == 1


def test_writers_share_it_and_the_longest_unused_go_first(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("AES_CACHE", str(tmp_path))
    monkeypatch.setattr(cache, "MOST_BYTES", 200_000)

    def fill(name):
        own = cache.Cache(enabled=True)
        for number in range(50):
            own.put({f"{name}{number}".encode(): bytes(4000)})
            assert own.get([b"used"]) == {b"used": b"value"}

    cache.Cache(enabled=True).put({b"used": b"value", b"unused": b"value"})
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(fill, "ab"))
    assert (tmp_path / cache.FEATURES).stat().st_size <= 210_000
    assert not cache.Cache(enabled=True).get([b"unused"])
    assert not caplog.text


def test_a_checkout_that_is_not_installed_fits_and_caches(fits, monkeypatch):
    installed = Distribution.from_name

    def without_aes(name):
        return installed("absent-package" if name == "aes-longtail" else name)

    monkeypatch.setattr(Distribution, "from_name", without_aes)
    assert fits() > 0
    assert fits() == 0
