"""Label files, folders and images as people really keep them."""

import os
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image, ImageOps

from aes.data import listing
from aes.data.images import Frame, open_image
from aes.data.labels import read_items
from aes.data.sheets import as_text, read_rows
from aes.data.splits import split
from aes.errors import AesError
from tests.helpers import class_folders, list_images, params, write_images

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
        "id,label\na/000,red fox\na/1,red fox\nb c/0,猫\n",
        "a/000 red fox\na/001 red fox\nb c/000.png 猫\n",
        "image,red fox,猫\na/000.png,1.0,0.0\na/001.png,TRUE,\nb c/000.png,0,1\n",
        "id,choice,image\n1,red fox,/data/a/000.png\n2,red fox,D:\\x\\a\\001.png\n3,猫,/data/files/?d=b%20c/000.png",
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
        ("path,label\ngone.dcm,x\na/000.png,x\na/001.png,y", "The first is gone.dcm, on line 2"),
        ('"path","label"\n"a/000.png","x"\n"a/001.png",NA', "line 3 has the label 'NA'"),
        ("a/000.png x\na/001.png #N/A", "line 2 has the label '#N/A'"),
        ("image,x,y\na/000.png,1,0\na/001.png,1,1", "line 3 marks 2 of the one-hot columns 'x', 'y'"),
        ("path,label,is_valid\na/000.png,x,0\na/001.png,y,", "line 3: the split is ''"),
        ("path,label,is_val,is_test\na/000.png,x,0,1", "holds the split among 'is_val', 'is_test'"),
        ('path,label,note\na/000.png,x,"dusk\na/001.png,y,\nb c/000.png,y,', "line 4 holds other rows"),
        ("", "names no image"),
        ("a/000.png,é".encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_an_ambiguous_label_file_is_explained(root, text, message):
    with pytest.raises(AesError, match=message):
        read(root, text)


@pytest.mark.parametrize(
    ("title", "cells", "part"),
    [
        ("is_valid", ("False", "True"), "val"),
        ("Is Train", ("1", "0"), "test"),
        ("usage", ("Training", "validation"), "val"),
        ("", ("train", "test"), "test"),
    ],
)
def test_a_split_column_under_any_title(root, title, cells, part):
    found = read(root, f"path,label,{title}\na/000.png,x,{cells[0]}\na/001.png,x,{cells[1]}\nb c/000.png,y,{cells[0]}")
    assert found == {"train": {"x": ["a/000.png"], "y": ["b c/000.png"]}, part: {"x": ["a/001.png"]}}


@pytest.mark.parametrize("text", ["{},z\na/000.png,x\na/001.png,y", "{} z\na/000.png x\na/001.png y"])
def test_a_first_row_of_another_format_is_not_passed_over(root, text):
    (root / "scan.dcm").touch()
    assert read(root, text.format("scan.dcm"))["train"]["z"] == ["scan.dcm"]


def test_groups_are_read_and_other_columns_are_named(root, caplog):
    (file := root / "labels.csv").write_text("path,label,Camera_Site,group\na/000.png,x,s1,g\na/001.png,y,NA,h")
    assert [item.group for item in read_items(file)] == ["g", "h"]
    assert "not read: 'Camera_Site'" in caplog.text
    assert [item.group for item in read_items(file, group="camera site")] == ["s1", ""]
    with pytest.raises(AesError, match="has no column 'day'"):
        read_items(file, group="day")


def test_an_id_that_fits_two_files_and_an_archive_are_explained(root):
    (root / "a/000.jpg").touch()
    with pytest.raises(AesError, match=r"may be .*000\.jpg or .*000\.png"):
        read(root, "id,label\na/000,x\na/001,y")
    (root / "photos.tar.gz").touch()
    with pytest.raises(AesError, match="Unpack it"):
        list_images(root / "photos.tar.gz")


@pytest.mark.parametrize(
    ("train", "test"),
    [
        ("training_set/{}", "test_set/{}"),
        ("seg_train/seg_train/{}", "seg_test/seg_test/{}"),
        ("TrainData/{}", "Testset/{}"),
        ("{}/train", "{}/test"),
    ],
)
def test_folders_of_sets_are_not_taken_for_classes(tmp_path, train, test):
    for name in "ant", "bee":
        write_images(tmp_path / train.format(name), 2)
        write_images(tmp_path / test.format(name), 1)
    sizes = {part: {name: len(paths) for name, paths in own.items()} for part, own in list_images(tmp_path).items()}
    assert sizes == {"train": {"ant": 2, "bee": 2}, "test": {"ant": 1, "bee": 1}}


@pytest.mark.parametrize(
    ("folders", "message"),
    [(("train", "test"), "no class folders inside"), (("disc", "Disc", "x"), "has 'disc', and .* has 'Disc'")],
)
def test_ambiguous_folders_are_refused(tmp_path, folders, message):
    for name in folders:
        write_images(tmp_path / name, 1)
    with pytest.raises(AesError, match=message):
        list_images(tmp_path)


def test_what_is_left_out_of_folders_is_named(tmp_path, caplog):
    for folder in "train/test_tube/old", "train/flask", "test/images":
        write_images(tmp_path / folder, 1)
    (tmp_path / "train/flask/raw.CR2").touch()
    (tmp_path / "train/runs/model").mkdir(parents=True)
    (tmp_path / "train/runs/model/metrics.json").touch()
    for data in tmp_path, tmp_path / "train":
        assert {part: list(own) for part, own in list_images(data).items()} == {"train": ["flask", "test_tube"]}
    assert "test is left out as unlabelled" in caplog.text
    assert "(.cr2: 1)" in caplog.text


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("ending", ["png", "tif"])
def test_every_orientation_as_pillow_turns_it(tmp_path, orientation, ending):
    exif, file = Image.Exif(), tmp_path / f"turned.{ending}"
    exif[0x0112] = orientation
    Image.fromarray(np.arange(18, dtype=np.uint8).reshape(2, 3, 3)).save(file, exif=exif)
    assert np.array_equal(open_image(str(file)), ImageOps.exif_transpose(Image.open(file)))


def test_a_photo_with_tags_that_cannot_be_written_again_is_upright(tmp_path):
    tags = struct.pack("<H HHIHH HHII I", 2, 0x0112, 3, 1, 6, 0, 0x8825, 4, 1, 38, 0)
    signed_altitude = struct.pack("<H HHII I ii", 1, 6, 10, 1, 56, 0, -20, 1)
    Image.new("RGB", (16, 8)).save(tmp_path / "x.jpg", exif=b"Exif\0\0II*\0\x08\0\0\0" + tags + signed_altitude)
    assert open_image(str(tmp_path / "x.jpg")).size == (8, 16)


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
