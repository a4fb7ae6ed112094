"""Between PyTorch's tensors and NumPy's arrays."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import torch


def as_argument(tensor: torch.Tensor) -> Any:
    """One on a GPU stays there, for a kernel to use in place."""
    return tensor.detach() if tensor.is_cuda else tensor.numpy(force=True)


def as_tensor(array: Any, device: torch.device) -> torch.Tensor:
    return torch.from_numpy(np.asarray(array)).to(device)


def device_of(tensors: Iterable[torch.Tensor]) -> torch.device:
    """For the results."""
    return next((each.device for each in tensors if each.is_cuda), torch.device("cpu"))
