"""Forks after a call on two threads. The worker calls too and exits as usual, and then the parent calls again."""

import importlib
import os
import signal
import sys

os.environ["OMP_NUM_THREADS"] = "2"
bound, ref = map(importlib.import_module, ("bound", "reference"))


def loss():
    return bound.loss_grad(ref.w, ref.b, ref.mine(ref.X), ref.mine(ref.y)).value


first = loss()
if os.fork() == 0:
    signal.alarm(30)
    assert bound.power(3.0) == 9
    try:
        print("worker:", "same" if loss() == first else "different")
    except RuntimeError as refusal:
        print("worker:", refusal)
    sys.exit()
assert os.wait()[1] == 0
assert loss() == first
