"""The force matching and the steady state of models.h, in JAX. Run it under `taskset -c 0`."""

import timeit

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
ATOMS, SIDE = 12, 256


def wave(n, middle, height):
    i = np.arange(n)
    return jnp.array(middle + height * np.sin(0.001 * (i * i) + i))


def energy(at, w):
    first, second = np.tril_indices(ATOMS, -1)
    distance = jnp.sqrt(((at[first] - at[second]) ** 2).sum(-1))
    return (jnp.tanh(distance[:, None] * w[0] + w[1]) @ w[2]).sum()


def force_error(w, positions, forces):
    return ((jax.vmap(jax.grad(energy), (0, None))(positions, w) + forces) ** 2).sum()


def steady_state(absorption, source):
    def apply(u):
        padded = jnp.pad(u, 1)
        return (4 + absorption) * u - padded[:-2, 1:-1] - padded[2:, 1:-1] - padded[1:-1, :-2] - padded[1:-1, 2:]

    return (jax.scipy.sparse.linalg.cg(apply, source, tol=1e-11)[0] ** 2).sum()


def report(name, runs, function, *arguments):
    compiled = jax.jit(jax.value_and_grad(function))
    norm = jnp.linalg.norm(compiled(*arguments)[1])
    best = min(timeit.repeat(lambda: jax.block_until_ready(compiled(*arguments)), repeat=runs, number=1))
    print(f"{name} in JAX: {1e3 * best:.2f} ms, norm {norm:.9g}")


if __name__ == "__main__":
    grids = [wave(SIDE * SIDE, *each).reshape(SIDE, SIDE) for each in ((0.004, 0.002), (1, 1))]
    report("steady state", 5, steady_state, *grids)
    samples = [wave(256 * 3 * ATOMS, 0, height).reshape(256, ATOMS, 3) for height in (2, 1)]
    report("force matching", 30, force_error, wave(48, 0.1, 0.5).reshape(3, 16), *samples)
