"""torchvision's ResNet-50, for 224-pixel images. Its width is 64."""

from torch import nn
from torchvision.models import resnet50

from aes.backbones.blocks import global_pool


def build(width: int) -> tuple[nn.Sequential, int]:
    """The network (stem, four stages, pooling) and its number of features."""
    net = resnet50(width_per_group=width)
    stem = nn.Sequential(net.conv1, net.bn1, net.relu, net.maxpool)
    return nn.Sequential(stem, net.layer1, net.layer2, net.layer3, net.layer4, global_pool()), net.fc.in_features
