"""What each row type computes, written directly."""

import numpy as np
from scipy.spatial.distance import pdist
from scipy.special import softmax

EPSILON = 1e-6


def _pdist(problem, x):
    return pdist(x, "hamming") * x.shape[1] if problem.p == 0 else pdist(x, "minkowski", p=problem.p)


def _layer_norm(problem, x, gamma, beta):
    return (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPSILON) * gamma + beta


DIRECT = {
    "reduce": lambda problem, x: getattr(np, problem.op)(x, axis=1),
    "pdist": _pdist,
    "softmax": lambda problem, x: softmax(x, axis=1),
    "rms_norm": lambda problem, x, gamma: x / np.sqrt((x * x).mean(1, keepdims=True) + EPSILON) * gamma,
    "layer_norm": _layer_norm,
}


def whole_numbers(*shape, seed=0):
    """Small, so that every type holds them, sums are exact and rows have equal elements."""
    return np.random.default_rng(seed).integers(-3, 4, shape).astype(float)


def row_inputs(problem, rows, cols):
    weights = problem.row_kernel().weights
    return [whole_numbers(rows, cols), *(whole_numbers(cols, seed=index + 1) for index in range(len(weights)))]
