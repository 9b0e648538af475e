"""The batched augmentation policies, against torchvision's for one image at a time."""

import math

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import ndimage
from torchvision.transforms import functional as TF

from aes.data import loading, policies
from aes.data.batches import stream
from aes.data.images import Frame
from aes.data.operations import GREY, OPERATIONS, cutout, resized_crop
from aes.data.pictures import Files
from tests.helpers import CPU, STILL

IMAGES = torch.randint(20, 230, (16, 16, 16, 3), dtype=torch.uint8, generator=stream("test"))
PLANES = IMAGES.permute(0, 3, 1, 2)
DRAWS = torch.rand(40_000, policies.DRAWS[1], generator=stream("draws"))


def moved(image, shift=(0, 0), shear=(0, 0)):
    return TF.affine(
        image, 0, [round(16 * s) for s in shift], 1, [math.degrees(math.atan(s)) for s in shear], center=[0, 0]
    )


def by_scipy(edit, image, amount, **options):
    return torch.tensor(edit(image.double().numpy(), amount, axes=(1, 2), mode="nearest", **options)).round()


REFERENCES = {
    "ShearX": ([0.31, -0.83], lambda image, a: moved(image, shear=(a, 0))),
    "ShearY": ([0.31, -0.83], lambda image, a: moved(image, shear=(0, a))),
    "TranslateX": ([0.25, -0.5], lambda image, a: moved(image, (a, 0))),
    "TranslateY": ([0.25, -0.5], lambda image, a: moved(image, (0, a))),
    "Rotate": ([17.0, -100.0], TF.rotate),
    "Brightness": ([0.9, -0.4], lambda image, a: TF.adjust_brightness(image, 1 + a)),
    "Color": ([0.9, -1.0], lambda image, a: TF.adjust_saturation(image, 1 + a)),
    "Contrast": ([0.9, -0.4], lambda image, a: TF.adjust_contrast(image, 1 + a)),
    "Sharpness": ([0.9, -0.4], lambda image, a: TF.adjust_sharpness(image, 1 + a)),
    "Hue": ([0.1, -0.37], TF.adjust_hue),
    "Posterize": ([2.0, 8.0], lambda image, a: TF.posterize(image, int(a))),
    "Solarize": ([100.0, 0.0], TF.solarize),
    "AutoContrast": ([0.0, 0.0], lambda image, _: TF.autocontrast(image)),
    "Equalize": ([0.0, 0.0], lambda image, _: TF.equalize(image)),
    "Invert": ([0.0, 0.0], lambda image, _: TF.invert(image)),
    "Blur": ([1.7, -1.0], lambda image, a: by_scipy(ndimage.gaussian_filter, image, max(a, 0), radius=5)),
    "Tilt": ([9.0, -4.0], lambda image, a: by_scipy(ndimage.rotate, image, a, reshape=False, order=1)),
}


@pytest.mark.parametrize("name", OPERATIONS)
def test_each_image_gets_its_own_operation_and_amount(name):
    (first, second), reference = REFERENCES[name]
    index = policies.NAMES.index(name)
    ours = policies.edited(PLANES[:3], torch.tensor([index, policies.SKIP, index]), torch.tensor([first, 1, second]))
    expected = torch.stack([reference(PLANES[0], first), PLANES[1], reference(PLANES[2], second)])
    torch.testing.assert_close(ours.int(), expected.int(), atol=1, rtol=0)


def used(edit, name):
    operations, amounts = edit
    return amounts[operations == policies.NAMES.index(name)]


def test_trivial_augment_has_fourteen_equal_choices_over_the_wide_ranges():
    (edit,) = policies.trivial(DRAWS, 64)
    assert edit[0].unique(return_counts=True)[1] / len(DRAWS) == pytest.approx([1 / 14] * 14, abs=0.005)
    ranges = {"Rotate": (-135, 135), "TranslateX": (-0.5, 0.5), "Posterize": (2, 8), "Solarize": (0, 255)}
    for name, (low, high) in ranges.items():
        assert [*used(edit, name).aminmax()] == pytest.approx([low, high], abs=(high - low) / 100)


def test_auto_augment_follows_the_published_pairs():
    # Of the 25, one starts with Rotate (chance 0.7, level 2), and two end with TranslateX (0.3, 9 and 0.5, 8).
    first, second = policies.auto(DRAWS, 32)
    turns, shifts = used(first, "Rotate"), used(second, "TranslateX")
    assert [len(turns) / len(DRAWS), len(shifts) / len(DRAWS)] == pytest.approx([0.7 / 25, 0.8 / 25], abs=0.003)
    assert turns.unique().tolist() == pytest.approx([-60 / 9, 60 / 9])
    assert shifts.abs().unique().tolist() == pytest.approx([8 / 9 * 150 / 331, 150 / 331])


def test_colour_jitter_takes_all_four_or_none():
    *jitters, grey = policies.colour(DRAWS, 32)
    counts = (
        torch.stack([operations for operations, _ in jitters]).sort(0).values.T.unique(dim=0, return_counts=True)[1]
    )
    assert counts / len(DRAWS) == pytest.approx([0.8, 0.2], abs=0.01)
    assert used(jitters[2], "Hue").max() == pytest.approx(0.1, abs=0.001)
    assert len(used(grey, "Color")) / len(DRAWS) == pytest.approx(0.2, abs=0.01)


def test_a_crop_of_a_quarter_is_that_corner_enlarged():
    ours = resized_crop(PLANES[:1], torch.tensor([[0, 0.5, 1, 0]]), 0.25)
    expected = TF.resized_crop(PLANES[:1], 0, 8, 8, 8, [16, 16], antialias=False)
    torch.testing.assert_close(ours[..., :-1, 1:].int(), expected[..., :-1, 1:].int(), atol=1, rtol=0)


def test_cutout_greys_a_square_that_the_edge_may_cut():
    grey = cutout(torch.zeros_like(PLANES[:2]), torch.tensor([[0.5, 0.5], [0, 1]]), 0.5) == GREY
    assert grey[0, :, 4:12, 4:12].all() and grey[1, :, :4, 12:].all()
    assert grey.sum() == 3 * (64 + 16)


@given(
    st.sampled_from(
        [{"policy": "trivial"}, {"policy": "auto"}, {"policy": "colour"}, {"min_area": 0.2}, {"cutout": 0.5}]
    ),
    st.integers(0, 99),
    st.integers(1, 16),
)
def test_a_view_depends_on_its_name_and_not_on_the_batches(change, name, size):
    def view(name, size):
        return torch.cat(
            [*loading.load(IMAGES, torch.arange(16).split(size), STILL.model_copy(update=change), CPU, name)]
        )

    before = IMAGES.clone(), torch.get_rng_state()
    whole = view(name, 16)
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(loading.PIXELS, "cpu", 1)
        torch.testing.assert_close(view(name, size).int(), whole.int(), atol=1, rtol=0)
    assert not whole.equal(view(name + 1, 16))
    torch.testing.assert_close((IMAGES, torch.get_rng_state()), before)


def test_a_file_s_resized_crop_keeps_the_picture_s_proportions(tmp_path):
    """Red counts the columns of a wide picture and green its rows, so a crop's ranges give its box."""
    rows, columns = np.mgrid[:120, :240]
    Image.fromarray(np.stack([columns, rows, rows * 0], -1).astype(np.uint8)).save(tmp_path / "wide.png")
    files = Files([str(tmp_path / "wide.png")] * 60, Frame(60))
    (crops,) = loading.load(files, [torch.arange(60)], STILL.model_copy(update={"min_area": 0.08}), CPU, "crops")
    width, height, _ = (crops.amax((1, 2)).float() - crops.amin((1, 2)) + 1).T
    fits = height < 115
    assert fits.sum() > 10
    assert ((width / height)[fits].log().abs() < np.log(4 / 3) + 0.06).all()
    assert 0.07 < (width * height).min() / (120 * 240) < 0.2
