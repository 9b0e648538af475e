"""Finding bad labels, typing corrections, and the report that shows them."""

import csv
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image

import aes
from tests.fitting.helpers import backbone, fails, rows, run
from tests.helpers import write_images

COLOURS = {"007": (200, 0, 0), "=blue": (0, 0, 200), "green": (0, 200, 0)}


def test_planted_labels_come_first_and_rarity_is_no_fault(tmp_path):
    random, counts = np.random.default_rng(0), [300, 200, 120, 60, 40, 20, 10, 5, 3, 2]
    truth = np.repeat(np.arange(10), counts)
    features, labels = 0.8 * random.normal(size=(10, 64))[truth] + random.normal(size=(760, 64)), truth.copy()
    planted = random.choice(700, 20, replace=False)
    labels[planted] = (truth[planted] + random.integers(1, 7, 20)) % 7
    features[701] = 5 * random.normal(size=64)
    np.savez(tmp_path / "data.npz", features=features, labels=labels)
    run("fit", tmp_path / "data.npz", "--out", tmp_path / "m")
    found = rows(tmp_path / "m/review.csv")
    suspects = {int(row["path"]): int(row["suggested"]) for row in found if row["issue"] == "label"}
    assert sum(suspects[row] == truth[row] for row in list(suspects)[:25] if row in planted) >= 18
    assert all(int(row["path"]) < 740 for row in found)
    assert [row["path"] for row in found if row["issue"] == "outlier" and int(row["path"]) not in planted] == ["701"]
    assert (scores := [float(row["score"]) for row in found]) == sorted(scores, reverse=True)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("review")
    for name, colour in COLOURS.items():
        write_images(home / "photos" / name, 12, colour)
    shutil.move(home / "photos/007/003.png", home / "photos/green/red.png")
    shutil.copy(home / "photos/green/001.png", home / "photos/=blue/green.png")
    Image.open(home / "photos/007/002.png").save(home / "photos/007/again.bmp")
    run("fit", home / "photos", "--out", home / "model", *backbone(home), "--heads", "bs")
    return home


def edited(home, file, typed, **dialect):
    """As a spreadsheet saves it."""
    table = rows(home / "model/review.csv")
    with file.open("w", encoding="utf-8-sig", newline="") as saved:
        writer = csv.DictWriter(saved, ["note", *table[0]], **dialect)
        writer.writeheader()
        for row in table:
            cells = {"correction": typed.get(row["path"].rpartition("photos/")[2], ""), "note": "seen"}
            writer.writerow(row | cells | {"given": row["given"].lstrip("0")})
    return file


def test_each_kind_of_issue_is_listed(home):
    found = {row["path"].rpartition("photos/")[2]: row for row in rows(home / "model/review.csv")}
    assert {path: (row["issue"], row["suggested"]) for path, row in found.items()} == {
        "=blue/green.png": ("conflict", "green"),
        "green/001.png": ("conflict", "'=blue"),
        "green/red.png": ("label", "007"),
        "007/again.bmp": ("duplicate", ""),
    }
    assert found["007/again.bmp"]["other"] == str(home / "photos/007/002.png")


def test_corrections_are_used_carried_on_and_never_lost(home, tmp_path):
    photos, model = (shutil.copytree(home / name, tmp_path / name) for name in ("photos", "model"))  # the data move
    before = {file: file.read_bytes() for file in photos.glob("*/*")}
    typed = {"green/red.png": " 7 ", "=blue/green.png": "Drop", "007/again.bmp": "ok"}
    text = edited(home, model / "review.csv", typed, delimiter=";").read_bytes()
    (model / ".~lock.review.csv#").touch()
    command = "fit", photos, "--out", model, "--force", *backbone(home), "--heads", "bs"
    for _ in range(2):
        run(*command, "--corrections", model / "review.csv")
        assert {row["Class"]: row["Training"] for row in rows(model / "classes.csv")} == dict.fromkeys(
            ["007", "'=blue", "green"], "12"
        )
        assert sorted(row["correction"] for row in rows(model / "review.csv")) == ["7", "Drop", "ok"]
    assert [file.read_bytes() for file in model.glob("*.bak")] == [text]
    assert {file: file.read_bytes() for file in photos.glob("*/*")} == before


def test_a_correction_can_start_a_class(home, tmp_path):
    file = edited(home, tmp_path / "r.csv", {"green/red.png": "new: Ruby", "=blue/green.png": "NEW:ruby"})
    options = {"backbone": "test_resnet", "weights": home / "test_resnet.safetensors", "size": 32, "heads": ["bs"]}
    assert aes.fit(str(home / "photos"), corrections=str(file), **options).classes[:3] == ["=blue", "green", "ruby"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("path,correction\ngreen/red.png,gren", "line 2: 'gren' is not a class. Did you mean 'green'"),
        ("path,correction\ngreen/red.png,007\ngreen/red.png,drop", "line 3 corrects .* again"),
        ("path,given,correction\ngreen/red.png,007,", "gives the label '007', where the data have 'green'"),
        ("path,correction\ngreen/red.png,", "corrects none"),
        ("path,correction\nelsewhere/red.png,007", "corrects none"),
        ("path,correction\n001.png,007", "any of 3 samples"),
        ("path,label\ngreen/red.png,007", "needs the columns"),
    ],
)
def test_an_unclear_correction_is_explained(home, tmp_path, text, message):
    (tmp_path / "r.csv").write_text(text)
    fails(message, "fit", home / "photos", "--out", tmp_path / "m", "--corrections", tmp_path / "r.csv")


USE = """<script>
const shown = () => [...document.querySelectorAll("#classes tbody tr:not([hidden])")].map(r => r.cells[0].textContent);
const [first, search] = [document.querySelector("#classes button"), document.getElementById("search")];
first.click(); first.click();
const sorted = shown();
search.value = "GRE"; search.dispatchEvent(new Event("input"));
document.title = JSON.stringify([sorted, shown(), document.documentElement.scrollWidth <= innerWidth]);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_report_sorts_searches_and_fits_a_narrow_window(home, tmp_path):
    page = (home / "model/report.html").read_text()
    assert not re.search(r"https?:|src=\"(?!data:)", page)
    assert page.index("What to do next") < page.index("may be <b><bdi>007") < page.index("Error among the accepted")
    (tmp_path / "page.html").write_text(page + USE)
    quiet = (
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--disable-background-networking",
        "--disable-component-update",
    )
    command = "chromium", *quiet, f"--user-data-dir={tmp_path}", "--window-size=500,800", "--dump-dom"
    shown = subprocess.run([*command, tmp_path / "page.html"], capture_output=True, text=True, timeout=100).stdout
    assert json.loads(re.search("<title>(.*?)</title>", shown)[1]) == [["green", "007", "=blue"], ["green"], True]
