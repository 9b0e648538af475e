"""A pretrained timm model, with its own preprocessing."""

from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub
import timm
import torch
from timm.data import resolve_model_data_config
from timm.layers import PatchEmbed
from timm.models import PretrainedCfg, VisionTransformer, load_model_config_from_hf, load_state_dict, parse_model_name
from torch import nn

from aes.backbones.encoder import Blueprint, Encoder
from aes.data.images import Frame
from aes.errors import AesError
from aes.kernels.rearrange import plain_shape, rearranged

PATIENCE = 10  # seconds for the hub's first answer


class TimmEncoder(Encoder):
    def __init__(
        self, name: str, size: int = 0, weights: Path | bool = True, blueprint: Blueprint | None = None
    ) -> None:
        """`weights` is a local file, True to download them, or False to leave them random."""
        name = name.removeprefix("timm/")
        if blueprint is None:
            blueprint, configuration = _described(name)
            if configuration.fixed_input_size and size:
                blueprint.arguments["img_size"] = size
            if weights is True and configuration.hf_hub_id:
                _check_hub(name, configuration.hf_hub_id)
        network = _create(name if weights else blueprint.architecture, blueprint.arguments, weights)
        data = resolve_model_data_config(network)
        side = size or data["input_size"][-1]
        frame = Frame(side, min(data["crop_pct"], 1), data["interpolation"], data["crop_mode"] == "squash")
        super().__init__(name, blueprint, network, frame, plain_shape(network))
        if type(network) is VisionTransformer and type(network.patch_embed) is PatchEmbed:
            self.patch = network.patch_embed.patch_size[0]
        self.standardise.mean[:, 0, 0], self.standardise.std[:, 0, 0] = map(torch.tensor, (data["mean"], data["std"]))

    def for_cpu(self) -> None:
        self.network = rearranged(self.network)

    @torch.no_grad()
    def width(self) -> int:
        """Its number of features. This runs it, and so shows whether it takes its size."""
        try:
            return self(self.standardise.mean.expand(1, 3, self.frame.size, self.frame.size)).shape[1]
        except (RuntimeError, AssertionError, ValueError) as error:
            message = f"{self.name} does not take {self.frame.size} pixels ({_cause(error)}). Try another size."
            raise AesError(message) from error


def native_size(name: str) -> int:
    return _described(name.removeprefix("timm/"))[1].input_size[-1]


def _described(name: str) -> tuple[Blueprint, PretrainedCfg]:
    with suppress(RuntimeError, ValueError, AssertionError):  # an unknown tag or source
        source, repository = parse_model_name(name)
        if source == "hf-hub":
            return _from_hub(name, repository)
        if not source and timm.is_model(name):
            return Blueprint(name, {}), timm.get_pretrained_cfg(name) or PretrainedCfg()
    raise AesError(f"{name!r} is not a timm model. `timm.list_pretrained()` lists them, as in resnet18.a1_in1k.")


def _from_hub(name: str, repository: str) -> tuple[Blueprint, PretrainedCfg]:
    _check_hub(name, repository)
    try:
        configuration, architecture, arguments = load_model_config_from_hf(repository)
        return Blueprint(architecture, dict(arguments)), PretrainedCfg(**configuration)
    except Exception as error:  # the hub's client and timm's parser share no narrower base
        raise AesError(f"Could not read {name} as a timm model ({_cause(error)}).") from error


def _check_hub(name: str, repository: str) -> None:
    """Fail at once if a download is needed and there is no network. The hub's client would retry for a minute."""
    settings, folder = huggingface_hub.constants, "--".join(["models", *repository.split("@")[0].strip("/").split("/")])
    if not any(Path(settings.HF_HUB_CACHE, folder).glob("snapshots/*/*")):
        try:
            huggingface_hub.get_session().head(settings.ENDPOINT, timeout=PATIENCE)
        except Exception as error:  # its HTTP library differs between releases
            raise _not_downloaded(name, error) from error


def _create(name: str, arguments: dict[str, Any], weights: Path | bool) -> nn.Module:
    options: dict[str, Any] = arguments | {"num_classes": 0, "checkpoint_path": None}
    create = partial(timm.create_model, name, **options)
    try:
        if not isinstance(weights, Path):
            return create(pretrained=weights).eval()
        # Without its classifier, timm would leave missing weights random and say nothing.
        stored = load_state_dict(str(weights)).keys()
        if missing := [key for key, _ in create().named_parameters() if key not in stored]:
            raise ValueError(f"it has no {missing[0]}")
        overlay = {"file": str(weights), "custom_load": False, "source": None}
        return create(pretrained=True, pretrained_cfg_overlay=overlay).eval()
    except Exception as error:  # the hub's client and the loaders share no narrower base
        if isinstance(weights, Path):
            raise AesError(f"{weights} does not hold the weights of {name}: {_cause(error)}") from error
        raise _not_downloaded(name, error) from error


def _not_downloaded(name: str, error: Exception) -> AesError:
    return AesError(f"Could not get {name} ({_cause(error)}). Without a network, name a file of its weights.")


def _cause(error: Exception) -> str:
    return " ".join(str(error).split())[:300]
