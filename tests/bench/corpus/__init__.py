"""The benchmark kernels, each with its inputs and the result that NumPy expects of it.

A case is a function of `scale`: 1 gives a small input and LARGE a large one. Every third case of
a module is held out: the compiler and the simulator are not tuned on it.
"""

import importlib
from dataclasses import dataclass

import numpy as np

LARGE = 16
MODULES = ["dense", "sparse", "stencil", "cooperative", "integer", "floating", "imaging",
           "applications"]


@dataclass
class Out:
    """A buffer that must end up as `expected`, within `tolerance` of its largest element."""
    expected: np.ndarray
    tolerance: float = 0
    initial: np.ndarray = None


@dataclass
class Local:
    size: int


@dataclass
class Image:
    """An RGBA float image, from an array or an Out."""
    contents: object


@dataclass
class Launch:
    source: str
    size: tuple
    group: tuple
    arguments: list
    options: str = ""
    kernel: str = None


@dataclass
class Call:
    """A library routine that launches kernels of its own: routine(queue, *arguments)."""
    routine: object
    arguments: list


def uniform(*shape, dtype=np.float32, low=-1, high=1):
    return np.random.uniform(low, high, shape).astype(dtype)


def integers(*shape, dtype=np.uint32, below=None):
    return np.random.randint(0, below or np.iinfo(dtype).max, shape, dtype)


def cases():
    """Maps each name to (function, whether it is held out)."""
    found = {}
    for turn, name in enumerate(MODULES):
        module = importlib.import_module(f"{__name__}.{name}")
        keys = [key for key in vars(module) if key.startswith("case_")]
        for index, key in enumerate(keys, turn):
            found[key[5:]] = getattr(module, key), index % 3 == 2
    return found
