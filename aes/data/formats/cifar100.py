"""CIFAR-100 (Krizhevsky, 2009)."""

from aes.data.cifar import Cifar

CIFAR100 = Cifar("cifar100", "cifar-100-python", "cifar-100-python.tar.gz", 100, pixels="944a71c3d7a2d560")
find, catalogue = CIFAR100.find, CIFAR100.catalogue
