"""Clustering, filtering and a small network as people write them. The tests run this file too."""

import numpy as np

from tftypes import Float64, Int64, Shape, Size, reveal_shape
from tftypes.axes import C, D, H, K, Lead, M, N, T, W
from tftypes.numpy import Array

F64 = Array[Float64, Shape[*Lead]]


def distances(a: F64[N, D], b: F64[M, D]) -> F64[N, M]:
    return np.sqrt(np.maximum((a**2).sum(1)[:, np.newaxis] - 2 * a @ b.T + (b**2).sum(1), 0))


def kmeans(x: F64[N, D], k: Size[K], rng: np.random.Generator) -> tuple[F64[K, D], Array[Int64, Shape[N]]]:
    centres = x[rng.choice(len(x), k, replace=False)]
    labels = np.zeros(len(x), dtype=int)
    for _ in range(5):
        labels = distances(x, centres).argmin(axis=1)
        moved = np.array([x[labels == j].mean(axis=0) for j in range(k)])
        if np.allclose(moved, centres):
            break
        centres = moved
    return centres, labels


def kalman(zs: F64[T, M], a: F64[N, N], h: F64[M, N]) -> F64[T, N]:
    n = a.shape[0]
    x, p, states = np.zeros(n), np.eye(n), []
    for z in zs:
        x, p = a @ x, a @ p @ a.T + 0.1 * np.eye(n)
        gain = p @ h.T @ np.linalg.inv(h @ p @ h.T + np.eye(len(z)))
        x = x + gain @ (z - h @ x)
        p = (np.eye(n) - gain @ h) @ p
        states.append(x)
    return np.stack(states)


def patches(image: F64[H, W, C], size: int) -> F64[N, D]:
    h, w, c = image.shape
    image = image[: h - h % size, : w - w % size]
    image = image.reshape(h // size, size, w // size, size, c).swapaxes(1, 2)
    return image.reshape(-1, size * size * c)


def smooth(x: F64[N]) -> F64[N]:
    padded = np.pad(x, 1, mode="edge")
    x[1:] - x[:-1], x[::2][: len(x) // 2] + x[1::2], np.concatenate([[0.0], np.cumsum(x)])[1:] - x
    return reveal_shape((padded[:-2] + padded[1:-1] + padded[2:]) / 3)  # is float64[N]


def fit(x: F64[N, D], y: Array[Int64, Shape[N]], classes: Size[C]) -> F64[D, C]:
    x = (x - x.mean(0)) / x.std(0)
    w = np.random.randn(x.shape[1], classes) * 0.01
    for _ in range(3):
        p = np.exp(x @ w - (x @ w).max(axis=1, keepdims=True))
        p /= p.sum(axis=1, keepdims=True)
        loss = -np.log(p[np.arange(len(y)), y]).mean()
        w -= 0.1 * loss * x.T @ (p - np.eye(classes)[y])
    return reveal_shape(w)  # is float64[D, C]


def main() -> None:
    rng = np.random.default_rng(0)
    x = rng.normal(size=(20, 3))
    _, labels = kmeans(x, 2, rng)
    reveal_shape(fit(x, labels, 2))  # is float64[3, 2]
    kalman(x, np.eye(4), np.ones((3, 4))), patches(np.ones((5, 7, 3)), 2), smooth(x[:, 0])
