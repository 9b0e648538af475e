import huggingface_hub
import numpy as np
import pytest
import timm
import torch
from PIL import Image
from timm.data import create_transform, resolve_model_data_config

from aes.backbones import pretrained
from aes.backbones.extract import frozen, plain_features
from aes.backbones.memo import Memo
from aes.backbones.pretrained import TimmEncoder
from aes.data.batches import stream
from aes.errors import AesError
from tests.helpers import CPU, tiny_weights


@pytest.mark.parametrize("name", ["test_resnet", "test_vit", "test_efficientnet"])
def test_features_are_timm_s_own_under_its_own_preprocessing(name, tmp_path):
    weights = tiny_weights(tmp_path, name)
    theirs = timm.create_model(name, checkpoint_path=weights).eval()
    photo = Image.fromarray(np.random.default_rng(0).integers(0, 256, (3, 4, 3), np.uint8)).resize((400, 300))
    expected = theirs.forward_head(
        theirs.forward_features(create_transform(**resolve_model_data_config(theirs))(photo)[None]), pre_logits=True
    )
    encoder = frozen(TimmEncoder(f"timm/{name}", weights=weights), CPU)
    (ours,) = plain_features(encoder, torch.tensor(encoder.frame(photo))[None], False, "float32", CPU)
    assert (ours - expected).norm() < 0.02 * expected.norm()


def test_a_wrong_name_or_file_is_explained(tmp_path):
    for name in "resnet19", "resnet18.no_such_tag":
        with pytest.raises(AesError, match="is not a timm model"):
            TimmEncoder(name)
    with pytest.raises(AesError, match="does not hold the weights of test_vit"):
        TimmEncoder("test_vit", weights=tiny_weights(tmp_path, "test_resnet"))


def test_a_hub_name_is_built_again_without_the_hub(tmp_path, monkeypatch):
    described = timm.get_pretrained_cfg("test_resnet").to_dict(), "test_resnet", {}
    with monkeypatch.context() as patch:
        patch.setattr(pretrained, "_check_hub", lambda *_: None)
        for module in pretrained, timm.models._factory:
            patch.setattr(module, "load_model_config_from_hf", lambda *_, **__: described)
        first = TimmEncoder("hf-hub:lab/model", 32, tiny_weights(tmp_path))
    again, images = TimmEncoder(first.name, 32, False, first.blueprint), torch.rand(2, 3, 32, 32)
    again.load_state_dict(first.state_dict())
    assert again(images).equal(first(images))


def test_no_network_is_reported_before_any_download(tmp_path, monkeypatch):
    def offline():
        raise OSError("no route")

    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub, "get_session", offline)
    monkeypatch.setattr(timm, "create_model", None)
    with pytest.raises(AesError, match=r"Could not get test_resnet \(no route\)"):
        TimmEncoder("test_resnet")


def test_no_image_is_extracted_twice(tmp_path):
    images, asked = torch.randint(256, (6, 2, 2, 3), dtype=torch.uint8, generator=stream("test")), []

    def extract(batch):
        asked.append(len(batch))
        return batch.flatten(1).float()

    for rows in [0, 1, 1, 2], [5, 2, 0, 3], [3, 1]:
        assert Memo(tmp_path, extract)(images[rows]).equal(images[rows].flatten(1).float())
    assert asked == [3, 2]
