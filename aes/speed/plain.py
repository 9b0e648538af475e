"""The baseline: the same work in plain PyTorch, arranged as public code for these papers arranges it.

Images are transformed one at a time through a DataLoader, everything is eager float32, and each head
has its own backward pass. The networks, losses and Muon are the package's own. Tests use this module as an
independent check of the batched Stage 2.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from PIL import Image
from torch import Tensor, nn
from torch.utils.data import DataLoader, Dataset
from torchvision import transforms

from aes.backbones.optimiser import Optimiser
from aes.config import Recipe, Run
from aes.heads.cache import Cache
from aes.heads.model import Heads
from aes.heads.train import epoch_batches

EPS = 1e-12
NORMALISE = transforms.Compose([transforms.ToTensor(), transforms.Normalize([0.5] * 3, [0.25] * 3)])
AUGMENT = transforms.Compose([transforms.RandomCrop(32, padding=4), transforms.RandomHorizontalFlip(), NORMALISE])


class Pictures(Dataset[tuple[Tensor, int]]):
    def __init__(self, images: Tensor, labels: Tensor, transform: Callable[[Any], Tensor], views: int) -> None:
        self.images, self.labels, self.transform, self.views = images.numpy(), labels.tolist(), transform, views

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> tuple[Tensor, int]:
        image = Image.fromarray(self.images[index])
        return torch.stack([self.transform(image) for _ in range(self.views)]), self.labels[index]


class CachedViews(Dataset[tuple[Tensor, int]]):
    def __init__(self, cache: Cache) -> None:
        self.features, self.labels = cache.augmented.flatten(0, 1).cpu(), cache.train_labels.tolist()

    def __getitem__(self, rows: list[int]) -> tuple[Tensor, int]:
        return torch.stack([self.features[row] for row in rows]), self.labels[rows[0] % len(self.labels)]


def pictures(
    images: Tensor, labels: Tensor, batch_size: int, device: torch.device, training: bool, views: int = 1
) -> Iterator[tuple[Tensor, Tensor]]:
    """Batches [views, B, 3, H, W]. A GPU is fed by workers; on a CPU they would take the network's cores."""
    data, gpu = Pictures(images, labels, AUGMENT if training else NORMALISE, views), device.type == "cuda"
    for batch, targets in DataLoader(data, batch_size, shuffle=training, num_workers=4 * gpu, pin_memory=gpu):
        yield batch.transpose(0, 1).to(device), targets.to(device)


def stage1_epoch(network: nn.Module, images: Tensor, labels: Tensor, recipe: Recipe, device: torch.device) -> None:
    network.to(device).train()
    sgd = torch.optim.SGD(network.parameters(), recipe.lr, recipe.momentum, weight_decay=recipe.weight_decay)
    optimiser = (
        Optimiser(network, recipe.model_copy(update={"precision": "float32"}), device) if recipe.muon_lr else sgd
    )
    for (batch,), targets in pictures(images, labels, recipe.batch_size, device, training=True):
        loss = F.cross_entropy(network(batch), targets)
        network.zero_grad()
        loss.backward()
        optimiser.step()


@torch.no_grad()
def features(network: nn.Module, images: Tensor, labels: Tensor, device: torch.device) -> Tensor:
    network.to(device).eval()
    return torch.cat([network(batch).cpu() for (batch,), _ in pictures(images, labels, 64, device, training=False)])


class Photos(Dataset[Tensor]):
    def __init__(self, paths: list[str], size: int) -> None:
        resize = transforms.Resize((size, size), transforms.InterpolationMode.BICUBIC)
        self.paths, self.transform = paths, transforms.Compose([resize, NORMALISE])

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int) -> Tensor:
        return self.transform(Image.open(self.paths[index]).convert("RGB"))


@torch.inference_mode()
def embed(network: nn.Module, paths: list[str], size: int, device: torch.device) -> Tensor:
    network.to(device)
    loader = DataLoader(Photos(paths, size), 16, num_workers=4 * (device.type == "cuda"))
    return torch.cat([network(batch.to(device)).cpu() for batch in loader])


def epcg(gradients: list[Tensor], masks: list[Tensor], temperature: float) -> Tensor:
    """Eq. 9 to 15 as printed, over all parameters."""
    importance = []
    for t, gradient in enumerate(gradients):
        share = gradient.abs() / (gradient.abs().sum() + EPS)
        entropy = -(share * (share + EPS).log()).sum()
        others = [other for j, other in enumerate(gradients) if j != t]
        conflict = sum(F.relu(-F.cosine_similarity(gradient, other, 0)) for other in others) / max(len(others), 1)
        importance.append(entropy * (conflict + 1) ** 0.5 / (gradient.norm() + EPS).sqrt())
    weights = (torch.stack(importance) / temperature).softmax(0).clamp_min(1e-20)  # an underflow would silence a head
    merged, total = torch.zeros_like(gradients[0]), torch.zeros_like(gradients[0])
    for weight, gradient, mask in zip(weights, gradients, masks, strict=True):
        merged += weight * gradient
        total += weight * mask
    return merged / total.clamp_min(1e-30)


def cached_batches(run: Run, cache: Cache, epoch: int, views: int) -> Iterator[tuple[Tensor, Tensor]]:
    """The batches that the same run sees in `aes.heads.train`."""
    order, device = epoch_batches(cache, run, epoch, views).mT.tolist(), cache.val.device
    for batch, labels in DataLoader(CachedViews(cache), batch_sampler=order):
        yield batch.transpose(0, 1).to(device), labels.to(device)


def stage2(
    run: Run, cache: Cache, batches: Callable[[Run, Cache, int, int], Iterable[tuple[Tensor, Tensor]]] = cached_batches
) -> tuple[Heads, Tensor]:
    """One run with E-PCG. Returns the model and its last validation predictions."""
    model = Heads(run, cache.task(run)).to(cache.val.device)
    parts = zip((model.adapter, *model.heads), (run.adapter_rate, *run.rates), strict=True)
    optimiser = torch.optim.SGD([{"params": part.parameters(), "lr": lr} for part, lr in parts], momentum=run.momentum)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, run.epochs)
    parameters = list(model.parameters())
    for epoch in range(run.epochs):
        model.train()
        for head in model.heads:
            head.start_epoch(epoch)
        for views, labels in batches(run, cache, epoch, max(head.views for head in model.heads)):
            adapted = [model.adapter(view) for view in views]
            gradients, masks = [], []
            for head in model.heads:
                optimiser.zero_grad()
                head.loss(adapted, labels).backward(retain_graph=True)
                gradients.append(
                    torch.cat([(torch.zeros_like(p) if p.grad is None else p.grad).flatten() for p in parameters])
                )
                masks.append(torch.cat([torch.full_like(p, p.grad is not None).flatten() for p in parameters]))
            merged = epcg(gradients, masks, run.gradients.settings["temperature"])
            for parameter, gradient in zip(parameters, merged.split([p.numel() for p in parameters]), strict=True):
                parameter.grad = gradient.view_as(parameter)
            optimiser.step()
        schedule.step()
        with torch.no_grad():
            predictions = torch.cat([model.eval()(batch).argmax(-1) for batch in cache.val.split(256, 1)], 1)
    return model, predictions
