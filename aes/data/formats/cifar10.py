"""CIFAR-10 (Krizhevsky, 2009)."""

from aes.data.cifar import Cifar

CIFAR10 = Cifar("cifar10", "cifar-10-batches-py", "cifar-10-python.tar.gz", 10)
find, catalogue = CIFAR10.find, CIFAR10.catalogue
