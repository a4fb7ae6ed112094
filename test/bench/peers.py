"""The workloads of kernels/ and neighbours/ in JAX and PyTorch: peers.py jax|torch NAME [--threads T].

Prints one JSON line. `seconds` is the median wall time of one value and gradient, compilation excluded.
"""

import argparse
import ctypes
import inspect
import json
import os
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np

HALF_LOG_2PI = 0.9189385332046727

# Micro-batches per gradient (accumulated, so the working set stays in cache): the fastest of a sweep on one core.
BATCHES = {
    "jax": {"logreg": 1, "linreg_wide": 1, "gmm": 10, "mlp": 8, "ode": 32, "branchy": 15},
    "torch": {"logreg": 1, "linreg_wide": 1, "gmm": 5, "mlp": 8, "ode": 1, "branchy": 1},
}


# These match noise.h.


def noise_hash(stream, i):
    z = (i.astype(np.uint64) + np.uint64((stream << 40) + 1)) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


def uniform(stream, *shape, counter=lambda i: i):
    """Filled in blocks and 64-byte aligned, so that neither this nor JAX needs a second copy."""
    n, block = int(np.prod(shape)), 1 << 16
    raw = np.empty(n + 8)
    out = raw[-raw.ctypes.data % 64 // 8 :][:n]
    for i in range(0, n, block):
        bits = noise_hash(stream, counter(np.arange(i, min(i + block, n))))
        out[i : i + block] = (bits >> np.uint64(11)) * 2.0**-52 - 1
    return out.reshape(shape)


def uniform_transposed(stream, rows, cols):
    """uniform(stream, rows, cols).T, contiguous: both backends are faster with the long axis last."""
    return uniform(stream, cols, rows, counter=lambda i: i % rows * cols + i // rows)


def index(stream, count, n):
    return (noise_hash(stream, np.arange(count)) % np.uint64(n)).astype(np.int32)


@dataclass
class Model:
    """objective = batch(*params, *data) + once(*params), where batch is a sum along an axis of data."""

    params: list  # flattened and joined, these are the kernel's theta
    data: list
    batch: Callable
    once: Callable | None = None
    axis: int = 0


def split(theta, *shapes):
    ends = np.cumsum([int(np.prod(s)) for s in shapes])
    return [part.reshape(s) for part, s in zip(np.split(theta, ends[:-1]), shapes, strict=True)]


def logreg(B, N=500_000, D=50):
    X = uniform_transposed(1, N, D)
    y = np.where(X[0] > uniform(2, N), 1.0, -1.0)

    def batch(w, b, X, y):
        return B.xp.log1p(B.xp.exp(-y * (w @ X + b))).sum()

    return Model(split(0.3 * uniform(3, D + 1), (D,), ()), [X, y], batch, axis=-1)


def linreg_wide(B, N=2_000, M=10_000):
    def normal_logpdf(r, log_sd):
        return -0.5 * (r @ r) * B.xp.exp(-2 * log_sd) - len(r) * (log_sd + HALF_LOG_2PI)

    return Model(
        [0.05 * uniform(3, M), np.array(0.5), np.array(-3.0)],
        [uniform(1, N, M), 2 * uniform(2, N)],
        batch=lambda beta, log_sigma, log_tau, X, y: normal_logpdf(y - X @ beta, log_sigma),
        once=lambda beta, log_sigma, log_tau: normal_logpdf(beta, log_tau),
    )


def gmm(B, N=20_000, D=16, K=10):
    xp, T = B.xp, D * (D + 1) // 2
    alpha, mean, factor = split(uniform(3, K + K * D + K * T), (K,), (K, D), (K, T))
    where = np.full((D, D), T)  # the entry of [diagonal, lower part, 0] that goes to each place in Q
    where[np.diag_indices(D)] = np.arange(D)
    where[np.triu_indices(D, 1)[::-1]] = np.arange(D, T)
    where, zero = B.array(where), B.array(np.zeros((K, 1)))

    def batch(alpha, mean, factor, X):
        Q = xp.concatenate([xp.exp(factor[:, :D]), factor[:, D:], zero], 1)[:, where]
        # Q(x - mean) = [Q, -Q mean](x, 1): one matrix product serves all the components.
        z = (xp.concatenate([Q, -Q @ mean[:, :, None]], 2).reshape(K * D, -1) @ X).reshape(K, D, -1)
        return B.logsumexp((alpha + factor[:, :D].sum(1))[:, None] - 0.5 * (z * z).sum(1)).sum()

    def once(alpha, mean, factor):
        prior = 0.5 * (xp.exp(2 * factor[:, :D]).sum() + (factor[:, D:] ** 2).sum())
        return prior - N * (B.logsumexp(alpha) + D * HALF_LOG_2PI)

    X = np.vstack([2 * uniform_transposed(1, N, D), np.ones(N)])
    return Model([alpha, mean, 0.2 * factor], [X], batch, once, axis=-1)


def mlp(B, N=8_192):
    shapes = [(128, 64), (128,), (128, 128), (128,), (10, 128), (10,)]

    def batch(W1, b1, W2, b2, W3, b3, X, label):
        h = B.xp.tanh(B.linear(X, W1, b1))
        h = B.xp.tanh(B.linear(h, W2, b2))
        return B.cross_entropy(B.linear(h, W3, b3), label)

    theta = 0.2 * uniform(3, sum(int(np.prod(s)) for s in shapes))
    return Model(split(theta, *shapes), [uniform(1, N, 64), index(2, N, 10).astype(np.int64)], batch)


def ode(B, N=4_096, observations=10, steps=20, dt=0.12):
    xp = B.xp

    def batch(shared, eta, subject, dose, observed):
        own = B.columns(eta, subject)
        ka, vmax, volume = (xp.exp(shared[j] + xp.exp(shared[3 + j]) * own[j]) for j in range(3))
        km, k12, k21, sigma = xp.exp(shared[6:])
        # Per-subject copies: their gradients are summed over subjects once, not at every stage.
        k12, k21, km_amount = k12 + 0 * dose, k21 + 0 * dose, km * volume

        def slope(gut, central, peripheral):
            absorbed, exchanged = ka * gut, k12 * central - k21 * peripheral
            return -absorbed, absorbed - vmax * central / (km_amount + central) - exchanged, exchanged

        def advance(y, k, h):
            return tuple(B.axpy(h, kj, yj) for yj, kj in zip(y, k, strict=True))

        def rk4_step(y):
            k1 = slope(*y)
            k2 = slope(*advance(y, k1, dt / 2))
            k3 = slope(*advance(y, k2, dt / 2))
            k4 = slope(*advance(y, k3, dt))
            return advance(y, [B.axpy(2, b + c, a + d) for a, b, c, d in zip(k1, k2, k3, k4, strict=True)], dt / 6)

        central = B.trajectory(rk4_step, (dose, 0 * dose, 0 * dose), observations, steps, lambda y: y[1])
        z = (observed.T - xp.log(central / volume)) / sigma
        return -(0.5 * z * z + shared[9] + observed.T + HALF_LOG_2PI).sum()

    shared = np.array([0.0, 1.8, 3.0, -1.2, -1.4, -1.6, 0.7, -1.2, -1.6, -1.0])
    observed = 1.0 - 0.2 * np.arange(observations) + 0.3 * uniform(2, N, observations)
    return Model(
        [shared, uniform(3, N, 3)],
        [np.arange(N), 100 + 20 * uniform(1, N), observed],
        batch,
        once=lambda shared, eta: -(0.5 * eta * eta + HALF_LOG_2PI).sum(),
    )


def branchy(B, N=300_000, C=200, P=20_000, delta=0.1):
    xp = B.xp
    cameras, points = uniform(3, C, 9), uniform(4, P, 3)
    cameras = cameras * np.where((np.arange(C)[:, None] % 10 == 0) & (np.arange(9) < 3), 1e-8, 0.2)
    cameras[:, 5:7] += [5, 1]
    camera, point = index(1, N, C), index(2, N, P)
    u, v = (points[point, j] / (5 + points[point, 2]) + 0.1 * uniform(5 + j, N) for j in range(2))
    eye = B.array(np.eye(3))
    skew = B.array(np.cross(np.eye(3)[:, None], np.eye(3)).transpose(0, 2, 1).reshape(3, 9))

    def rotations(w):
        angle2 = (w * w).sum(1)[:, None, None]
        small, cross = angle2 < 1e-12, (w @ skew).reshape(-1, 3, 3)
        angle2 = xp.where(small, 1.0, angle2)
        angle = xp.sqrt(angle2)
        c, outer = xp.cos(angle), w[:, :, None] * w[:, None, :]
        return xp.where(small, eye + cross, c * eye + xp.sin(angle) / angle * cross + (1 - c) / angle2 * outer)

    def batch(cameras, points, camera, point, u, v):
        # Rodrigues' formula once per camera; the C++ kernel has it once per observation.
        table = xp.concatenate([rotations(cameras[:, :3]).reshape(-1, 9), cameras[:, 3:]], 1)
        c, q = B.columns(table, camera), B.columns(points, point)
        px, py, pz = (c[3 * i] * q[0] + c[3 * i + 1] * q[1] + c[3 * i + 2] * q[2] + c[9 + i] for i in range(3))
        x, y = px / pz, py / pz
        r2 = x * x + y * y
        gain = c[12] * (1 + r2 * (c[13] + r2 * c[14]))
        e2 = (gain * x - u) ** 2 + (gain * y - v) ** 2
        return xp.where(e2 <= delta**2, 0.5 * e2, delta * (xp.sqrt(e2) - 0.5 * delta)).sum()

    return Model([cameras, points], [camera, point, u, v], batch)


def gaussian_process(B, N=1_000, D=4):
    """For JAX only."""
    points = 3 * uniform(1, N, D)

    def batch(theta, points, y):
        z = points * B.xp.exp(-theta[:D])
        squares = sum((z[:, d, None] - z[None, :, d]) ** 2 for d in range(D))
        factor = B.xp.linalg.cholesky(B.xp.exp(theta[D] - 0.5 * squares) + B.xp.exp(theta[D + 1]) * B.xp.eye(N))
        half = B.jax.scipy.linalg.solve_triangular(factor, y, lower=True)
        return 0.5 * half @ half + B.xp.log(B.xp.diag(factor)).sum()

    return Model([np.array([0.1, 0.2, 0.3, 0.4, 0, -2])], [points, np.sin(points[:, 0]) + 0.3 * uniform(2, N)], batch)


def transformer(B, N=4, T=64, D=128, heads=4):
    """For JAX only, in single precision."""
    xp, nn = B.xp, B.jax.nn

    def normalised(x):
        centred = x - x.mean(-1, keepdims=True)
        return centred * B.jax.lax.rsqrt((centred * centred).mean(-1, keepdims=True) + 1e-5)

    def batch(query, key, value, mix, expand, expand_bias, shrink, x):
        before = normalised(x)
        q, k, v = ((before @ W.T).reshape(-1, T, heads, D // heads).transpose(0, 2, 1, 3) for W in (query, key, value))
        weights = nn.softmax(q @ k.transpose(0, 1, 3, 2) * (D // heads) ** -0.5)
        x = x + (weights @ v).transpose(0, 2, 1, 3).reshape(x.shape) @ mix.T
        x = x + nn.gelu(normalised(x) @ expand.T + expand_bias) @ shrink.T
        return xp.square(x).mean((1, 2)).sum()

    shapes = [(D, D)] * 4 + [(4 * D, D), (4 * D,), (D, 4 * D)]
    params = [(0.1 * uniform(stream, *shape)).astype(np.float32) for stream, shape in enumerate(shapes, 2)]
    return Model(params, [uniform(1, N, T, D).astype(np.float32)], batch)


def heat(B, N=512, steps=100):
    """JAX only. Running each step again is faster than saving it."""
    xp = B.xp

    def batch(k, start):
        def step(u, _):
            sides = xp.roll(u, 1, 0)[:, 1:-1] + xp.roll(u, -1, 0)[:, 1:-1] + u[:, :-2] + u[:, 2:]
            return xp.pad(u[:, 1:-1] + k[:, 1:-1] * (sides - 4 * u[:, 1:-1]), ((0, 0), (1, 1))), None

        end, _ = B.jax.lax.scan(B.jax.checkpoint(step, prevent_cse=False), start, length=steps)
        return (end * end).sum()

    return Model([0.15 + 0.05 * uniform(2, N, 512)], [uniform(1, N, 512)], batch)


def message_passing(B, start, gains, rounds):
    """JAX only."""
    nodes, promise = len(start), {"mode": "promise_in_bounds", "wrap_negative_indices": False}

    def batch(h, gains, sources, targets):
        for _ in range(rounds):
            messages = B.xp.tanh(gains * (h.at[sources].get(**promise) - 0.5 * h.at[targets].get(**promise)))
            h = h + 0.1 * B.xp.zeros_like(h).at[targets].add(messages, **promise)
        return (h * h).sum()

    return Model([start, gains], [index(1, 10 * nodes, nodes), index(2, 10 * nodes, nodes)], batch)


def graph(B, N=100_000):
    return message_passing(B, uniform(3, N), uniform(4, 10 * N), rounds=3)


def graph_rows(B, N=100_000, D=8):
    return message_passing(B, uniform(3, N, D), uniform(4, D), rounds=2)


MODELS = {f.__name__: f for f in (logreg, linreg_wide, gmm, mlp, ode, branchy, gaussian_process, transformer)}
MODELS |= {f.__name__: f for f in (heat, graph, graph_rows)}


class Jax:
    def __init__(self, threads, device):
        import jax

        jax.config.update("jax_platforms", device)
        jax.config.update("jax_enable_x64", True)
        self.jax, self.xp = jax, jax.numpy
        self.array = jax.device_put

    def linear(self, x, W, b):
        return x @ W.T + b

    def axpy(self, a, x, y):
        return a * x + y

    def logsumexp(self, x):
        return self.jax.nn.logsumexp(x, 0)

    def cross_entropy(self, logits, label):
        return -self.xp.take_along_axis(self.jax.nn.log_softmax(logits), label[:, None], 1).sum()

    def columns(self, table, rows):
        return [
            column.at[rows].get(mode="promise_in_bounds", wrap_negative_indices=False)
            for column in self.xp.unstack(table, axis=1)
        ]

    def trajectory(self, step, y, observations, steps, observe):
        scan, step = self.jax.lax.scan, self.jax.checkpoint(step, prevent_cse=False)

        def interval(y, _):
            y, _ = scan(lambda y, _: (step(y), None), y, length=steps)
            return y, observe(y)

        return scan(interval, y, length=observations)[1]

    def value_and_grad(self, model, batches):
        jax = self.jax
        params = [self.array(p) for p in model.params]
        data = [self.array(np.stack(np.split(d, batches, model.axis)) if batches > 1 else d) for d in model.data]
        once = jax.value_and_grad(lambda params: model.once(*params) if model.once else 0.0)
        batch = jax.value_and_grad(lambda params, rows: model.batch(*params, *rows))

        @jax.jit
        def run(params, data):
            def add(total, rows):
                return jax.tree.map(self.xp.add, total, batch(params, rows)), None

            return (jax.lax.scan(add, once(params), data) if batches > 1 else add(once(params), data))[0]

        return lambda: jax.block_until_ready(run(params, data))


class Torch:
    def __init__(self, threads, device):
        import torch

        torch.set_num_threads(threads)
        torch.set_default_dtype(torch.float64)
        self.xp, self.F = torch, torch.nn.functional
        self.array, self.linear = lambda values: torch.from_numpy(values).to(device), self.F.linear

    def axpy(self, a, x, y):
        return y.add(x, alpha=a)

    def logsumexp(self, x):
        return x.logsumexp(0)

    def cross_entropy(self, logits, label):
        return self.F.cross_entropy(logits, label, reduction="sum")

    def columns(self, table, rows):
        return [column.index_select(0, rows) for column in table.T.contiguous()]

    def trajectory(self, step, y, observations, steps, observe):
        seen = []
        for _ in range(observations):
            for _ in range(steps):
                y = step(y)
            seen.append(observe(y))
        return self.xp.stack(seen)

    def value_and_grad(self, model, batches):
        params = [self.array(p).requires_grad_() for p in model.params]
        data = [[part.contiguous() for part in self.array(d).chunk(batches, model.axis)] for d in model.data]
        terms = [(model.batch, rows) for rows in zip(*data, strict=True)]
        terms += [(model.once, ())] if model.once else []

        def run():
            value = 0.0
            for p in params:
                p.grad = None
            for f, rows in terms:
                term = f(*params, *rows)
                term.backward()
                value += term.item()
            return value, [p.grad.cpu() for p in params]

        return run


def prepare(threads):
    """Call before importing a backend: each sizes its thread pool from the affinity."""
    cores = sorted(os.sched_getaffinity(0))[-threads:]
    for task in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(task.name), cores)
    libc = ctypes.CDLL(None)  # keep freed memory: no page faults on every call
    for option, value in ((-4, 0), (-1, -1), (-8, 1)):  # M_MMAP_MAX, M_TRIM_THRESHOLD, M_ARENA_MAX
        libc.mallopt(option, value)


def measure(run):
    run()
    times = []
    while len(times) < 5 or sum(times) < 1:
        start = time.perf_counter()
        value, grads = run()
        times.append(time.perf_counter() - start)
    grad = np.concatenate([np.ravel(g) for g in map(np.asarray, grads)])
    return {"seconds": statistics.median(times), "value": float(value), "grad_norm": float(np.linalg.norm(grad))}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("backend", choices=["jax", "torch"])
    parser.add_argument("name", choices=MODELS)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--batches", type=int, help="micro-batches per gradient; 1 takes all the rows at once")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--scale", type=int, default=1, help="multiplies the number of elements")
    args = parser.parse_args()

    prepare(args.threads)
    backend = {"jax": Jax, "torch": Torch}[args.backend](args.threads, args.device)
    make_model = MODELS[args.name]
    model = make_model(backend, N=inspect.signature(make_model).parameters["N"].default * args.scale)
    run = backend.value_and_grad(model, args.batches or BATCHES[args.backend].get(args.name, 1))
    print(json.dumps(measure(run)))


if __name__ == "__main__":
    main()
