"""The backbone sees the picture that was meant."""

import json
import struct
import zlib

import numpy as np
import onnxruntime
import pytest
import timm
import torch
from PIL import Image

import aes
from aes import device
from aes.backbones.encoder import Encoder
from aes.fitting.backbone import new_backbone
from aes.fitting.data import training_samples
from aes.fitting.intensity import ScaledFrame, measure_levels
from tests.fitting.helpers import backbone, metrics, run
from tests.helpers import tiny_weights, write_images

RAMP = np.linspace(0, 1, 256).reshape(16, 16)


def saved(folder, arrays, **options):
    folder.mkdir(parents=True, exist_ok=True)
    for number, values in enumerate(arrays):
        Image.fromarray(values).save(folder / f"{number}.tif", **options)
    return [str(folder / f"{number}.tif") for number in range(len(arrays))]


@pytest.mark.parametrize(
    ("kind", "black", "white"),
    [(np.uint16, 0, 1023), (np.uint16, 200, 4095), (np.int32, -1000, 3000), (np.float32, -0.02, 0.03)],
)
def test_deep_images_become_their_8_bit_versions_on_one_scale(tmp_path, kind, black, white):
    scenes = [RAMP, RAMP, 0.4 * RAMP, 0.5 + 0.2 * RAMP]
    paths = saved(tmp_path, [(black + (white - black) * scene).astype(kind) for scene in scenes])
    frame = ScaledFrame(16, levels=measure_levels(paths))
    for path, scene in zip(paths, scenes, strict=True):
        assert frame.read(path)[..., 0] == pytest.approx(255 * scene, abs=1)


def test_hot_pixels_and_gaps_do_not_set_the_scale(tmp_path):
    scene = np.tile(100 * RAMP, (4, 4)).astype(np.float32)
    scene[0, 0], scene[5:9], scene[20] = 60_000, -9999, np.nan
    assert measure_levels(saved(tmp_path, [scene])) == (0, 100)


def test_images_on_two_scales_are_refused(tmp_path):
    with pytest.raises(aes.AesError, match="different intensity scales"):
        measure_levels(saved(tmp_path, [RAMP.astype(np.float32), (4095 * RAMP).astype(np.uint16)]))


def write_png(path, values):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    lines = b"".join(b"\0" + line.astype(">u2").tobytes() for line in values)
    header = struct.pack(">IIBBBBB", 16, 16, 16, 2, 0, 0, 0)
    chunks = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(lines)), chunk(b"IEND", b"")
    path.write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(chunks))


def write_tiff(path, values, packed=False):
    data = zlib.compress(values.astype("<u2").tobytes()) if packed else values.astype("<u2").tobytes()
    tags = {256: 16, 257: 16, 258: 16, 259: 8 if packed else 1, 262: 2, 273: 122, 277: 3, 278: 16, 279: len(data)}
    table = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
    path.write_bytes(b"II*\0" + struct.pack("<IH", 8, len(tags)) + table + bytes(4) + data)


@pytest.mark.parametrize("write", [write_png, write_tiff, lambda path, values: write_tiff(path, values, True)])
def test_12_bit_colour_keeps_its_low_bits(tmp_path, write):
    scene = np.stack([RAMP, RAMP.T, 1 - RAMP], -1)
    write(file := tmp_path / "colour", (4095 * scene).round())
    assert ScaledFrame(16, levels=measure_levels([str(file)])).read(str(file)) == pytest.approx(255 * scene, abs=1)


def test_a_model_of_8_bit_images_reads_usual_scales_and_queries_others(tmp_path):
    scenes = [(top * RAMP).astype(np.float32) for top in (1, 250, 260, 4095)]
    *usual, twelve_bit = saved(tmp_path, scenes)
    for path in usual:
        assert ScaledFrame(16).read(path)[..., 0] == pytest.approx(255 * RAMP, abs=6)
    with pytest.raises(aes.AesError, match="run from 0 to 4095, and the model was fitted on 8-bit"):
        ScaledFrame(16).read(twelve_bit)


def test_a_mark_at_one_end_of_a_wide_10_bit_picture_is_seen_and_its_scale_is_exported(tmp_path):
    random = np.random.default_rng(0)
    for name, end in ("left", slice(12)), ("right", slice(-12, None)):
        scenes = random.integers(100, 140, (10, 16, 64)).astype(np.uint16)
        scenes[:, :, end] += 300
        files = saved(tmp_path / "data" / name, scenes)
    run("fit", tmp_path / "data", "--out", tmp_path / "m", *backbone(tmp_path), "--heads", "bs")
    assert metrics(tmp_path / "m")["aes_plus"]["balanced"] == 100
    run("export", tmp_path / "m")
    session = onnxruntime.InferenceSession(tmp_path / "m/model.onnx")
    frame = json.loads(session.get_modelmeta().custom_metadata_map["frame"])
    assert (frame["levels"], frame["squash"], frame["centre"]) == ([100, 439], True, 1)
    by_hand = Image.fromarray(((scenes[0] - 100) / 339 * 255).round().astype(np.uint8)).resize((32, 32))
    images = np.tile(np.asarray(by_hand, np.float32) / 255, (1, 3, 1, 1))
    expected = aes.load_model(tmp_path / "m").predict_proba(files[:1])
    assert session.run(None, {"images": images})[0] == pytest.approx(expected, abs=2e-3)


def test_a_backbone_that_takes_one_size_gets_it(tmp_path, monkeypatch):
    def forward(self, images):
        assert images.shape[-1] == own, "one size only"
        return images.mean((2, 3))

    own, weights = timm.get_pretrained_cfg("test_resnet").input_size[-1], tiny_weights(tmp_path)
    monkeypatch.setattr("aes.fitting.backbone.LARGEST", 64)
    assert new_backbone("test_resnet", weights, None, False, []).frame.size == 64
    monkeypatch.setattr(Encoder, "forward", forward)
    assert new_backbone("test_resnet", weights, None, False, []).frame.size == own
    with pytest.raises(aes.AesError, match="does not take 48 pixels"):
        new_backbone("test_resnet", weights, 48, False, [])


def test_apple_s_gpu_runs_the_backbone_unless_the_cpu_is_asked_for(monkeypatch):
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert device.inference_device().type == "cpu"
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES")
    assert device.inference_device().type == "mps"


def test_numbered_folders_are_in_order_and_inner_ones_are_pointed_out(tmp_path, caplog):
    for folder in "10", "9/vulpes", "2":
        write_images(tmp_path / folder, 1)
    assert training_samples(tmp_path, None, None).classes == ["2", "9", "10"]
    assert "not those inside them, such as '9/vulpes'" in caplog.text
