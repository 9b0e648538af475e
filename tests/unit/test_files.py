"""Label files, folders and images as people really keep them."""

import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from aes.data import listing
from aes.data.images import Frame, open_image
from aes.data.layouts import list_images
from aes.data.sheets import as_text, read_rows
from aes.data.splits import split
from aes.errors import AesError
from tests.helpers import class_folders, params, write_images

EXPECTED = {"train": {"red fox": ["a/000.png", "a/001.png"], "猫": ["b c/000.png"]}}


@pytest.fixture
def root(tmp_path):
    write_images(tmp_path / "a", 2)
    write_images(tmp_path / "b c", 1, seed=1)
    return tmp_path


def relative(found, root):
    return {
        part: {c: [os.path.relpath(p, root) for p in paths] for c, paths in cs.items()} for part, cs in found.items()
    }


def read(root, text):
    (root / "labels.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
    return relative(list_images(root / "labels.csv"), root)


@pytest.mark.parametrize(
    "text",
    [
        "path,label\na/000.png,red fox\na/001.png,red fox\nb c/000.png,猫\n",
        "a/000.png,red fox\na/001.png,red fox\nb c/000.png,猫",
        "\ufeffsep=;\r\nLabel;File name\r\nred fox;a\\000.png\r\n;\r\n red  fox ;a\\001.png\r\n猫;b c\\000.png\r\n",
        'Survey 2024,,\n\n,path,class,\n0,"a/000.png","red fox",\n1,./a/001.png,red fox\n2,b c/000.png,猫,\n',
        "image\tspecies\tnote\ra/000.png\tred fox\tdusk, blurred\ra/001.png\tred fox\rb c/000.png\t猫\t\r",
        "path,label\na/000.png,red fox\npath,label\na/000.png,red fox\na/001.png,red fox\n# note\nb c/000.png,猫\n",
        "# images\na/000.png red fox\n\na/001.png   red fox\nb c/000.png 猫\n",
    ],
)
def test_a_label_file_reads_the_same_however_it_was_saved(root, text):
    assert read(root, text) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a/000.png,x\na/7.png,y\na/8.png,y", r"missing files \(2\). The first is a/7.png, on line 2"),
        ("a/000.png,x\na/001.png,", "line 2 has no label"),
        ("a/000.png x\na/001.png", "line 2: 'a/001.png' is not"),
        ("a/000.png,x\na/000.png,y", "as 'x' .* on line 1, and as 'y'"),
        ("a/000.png,fox\na/001.png,Fox", "line 2 has 'Fox', and line 1 has 'fox'"),
        ("a/000.png,x,1\na/001.png,y,2", "cannot tell which column holds the label"),
        ("path,label\na/000.png,fox, red\na/001.png,y", "line 2 has more cells than the header"),
        ("path,label,split\na/000.png,x,train\na/001.png,y,holdout", "line 3: the split is 'holdout'"),
        ("path,label,split\na/000.png,x,train\na/001.png,y,test", "No training image for 'y'"),
        ("id,label\n000,x\n001,y", "names no image"),
        ("", "names no image"),
        ("a/000.png,é".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_label_file_is_explained(root, text, message):
    with pytest.raises(AesError, match=message):
        read(root, text)


def test_numbers_are_labels_in_their_own_order(root):
    assert list(read(root, "a/000.png,10\na/001.png,2.0\nb c/000.png,2")["train"]) == ["2", "10"]


@given(st.text("=+-@'1.a ", min_size=1).map(str.strip).filter(bool))
def test_a_cell_is_no_formula_and_reads_back(tmp_path_factory, cell):
    file, written = tmp_path_factory.mktemp("cells") / "cells.csv", as_text(cell)
    assert written[0] not in "=+-@" or np.isfinite(float(written))
    file.write_text(f"x,{written}")
    assert read_rows(file, lambda cells: len(cells) > 1) == [(1, ["x", cell])]


def test_a_class_called_train_clutter_and_a_loop_of_links(tmp_path):
    for folder in "train", "bus", "@eaDir", "bus/@eaDir", "$RECYCLE.BIN", "__MACOSX/bus":
        write_images(tmp_path / folder, 1)
    (tmp_path / "bus/up").symlink_to(tmp_path)
    assert relative(list_images(tmp_path), tmp_path) == {"train": {"bus": ["bus/000.png"], "train": ["train/000.png"]}}


def test_given_sets_lose_the_images_that_training_has_too(tmp_path, caplog):
    for part, count in ("train", 6), ("test", 8):
        write_images(tmp_path / part / "a", count)
        write_images(tmp_path / part / "b", 6, seed=count)
    parts = split(class_folders(tmp_path, 8), None, params().selected.split, official=False)
    assert list(map(len, parts["test"])) == [2, 6]
    assert "6 test images are left out" in caplog.text


def test_too_many_classes_are_refused(root, monkeypatch):
    monkeypatch.setattr(listing, "MAX_CLASSES", 1)
    with pytest.raises(AesError, match=r"has 2 classes\. The limit is 1"):
        list_images(root)


@pytest.mark.parametrize(
    ("name", "image"),
    [
        ("float.tif", Image.fromarray(np.full((9, 9), 0.5, np.float32))),
        ("float255.tif", Image.fromarray(np.full((9, 9), 128, np.float32))),
        ("int.tif", Image.fromarray(np.full((9, 9), 128 * 257, np.int32))),
        ("deep.pgm", Image.fromarray(np.full((9, 9), 128 * 257, np.uint16))),
        ("clear.png", Image.new("LA", (9, 9), (0, 127))),
        ("cmyk.jpg", Image.new("RGB", (9, 9), "#808080").convert("CMYK")),
        ("dot.bmp", Image.new("L", (1, 1), 128)),
        ("strip.png", Image.new("L", (60_000, 1), 128)),
        *((f"photo.{kind}", Image.new("RGB", (64, 64), "#808080")) for kind in ("heic", "avif", "webp", "gif", "jp2")),
    ],
)
def test_a_grey_picture_in_any_form(tmp_path, name, image):
    image.save(tmp_path / name)
    assert Frame(8).read(str(tmp_path / name)) == pytest.approx(np.full((8, 8, 3), 128), abs=2)


def test_a_large_rotated_jpeg_matches_the_upright_one(tmp_path):
    upright = Image.fromarray(np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)).resize((1200, 900))
    exif = Image.Exif()
    exif[0x0112] = 6
    upright.rotate(90, expand=True).save(tmp_path / "turned.jpg", exif=exif, quality=95)
    frame = Frame(32, 0.875)
    assert np.abs(frame.read(str(tmp_path / "turned.jpg")).astype(int) - frame(upright)).mean() < 2


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [17_000, 99_000])
def test_too_many_pixels_are_refused_from_the_header(root, side):
    data = bytearray((root / "a/000.png").read_bytes())
    data[16:24] = struct.pack(">II", side, side)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (root / "huge.png").write_bytes(data)
    with pytest.raises(AesError, match=r"huge\.png: .*limit of 268,435,456"):
        open_image(str(root / "huge.png"))
