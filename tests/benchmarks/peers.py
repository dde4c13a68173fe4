"""Other programs' fits. Each takes float64 trials and a seed, and returns its reconstruction.

They run with their own default stopping rules. All but the first two need the benchmark extra.
"""

import warnings

import numpy as np


def multiplicative_updates(trials, seed, n_spatial, n_temporal):
    """Space-by-time as it was published, with every product one BLAS call and no reconstruction."""
    n, c, t = trials.shape
    rng = np.random.default_rng(seed)
    flat, total, last = trials.reshape(-1, t), np.vdot(trials, trials), np.inf
    spatial, temporal = rng.random((n_spatial, c)), rng.random((n_temporal, t))
    coefficients = rng.random((n, n_spatial, n_temporal))
    for _ in range(1000):
        in_time = (flat @ temporal.T).reshape(n, c, n_temporal)
        temporal_gram = temporal @ temporal.T
        gram = np.kron(spatial @ spatial.T, temporal_gram)
        fitted = (coefficients.reshape(n, -1) @ gram).reshape(coefficients.shape)
        coefficients *= (spatial @ in_time) / (fitted + 1e-12)
        scatter = coefficients.reshape(n, -1).T @ coefficients.reshape(n, -1)
        scatter = scatter.reshape(2 * (n_spatial, n_temporal))
        gram = np.einsum("lpmq,pq->lm", scatter, temporal_gram)
        spatial *= np.tensordot(coefficients, in_time, ((0, 2), (0, 2))) / (gram @ spatial + 1e-12)
        gram = np.einsum("lpmq,lm->pq", scatter, spatial @ spatial.T)
        target = (spatial.T @ coefficients).reshape(-1, n_temporal).T @ flat
        temporal *= target / (gram @ temporal + 1e-12)
        squares = total - 2 * np.vdot(target, temporal) + np.vdot(gram, temporal @ temporal.T)
        error = np.sqrt(squares / total)
        if abs(last - error) < 1e-6:
            break
        last = error
    return lambda: spatial.T @ coefficients @ temporal


def scikit_learn(trials, seed, n_modules):
    from sklearn.decomposition import NMF

    samples = trials.transpose(0, 2, 1).reshape(-1, trials.shape[1])
    model = NMF(n_modules, init="random", random_state=seed)
    with warnings.catch_warnings(action="ignore"):
        courses = model.fit_transform(samples)
    return lambda: (courses @ model.components_).reshape(len(trials), -1, trials.shape[1]).mT


def tensortools(trials, seed, n_modules):
    from tensortools import ncp_hals

    mask = ~np.isnan(trials) if np.isnan(trials.min()) else None
    return ncp_hals(trials, n_modules, mask=mask, random_state=seed, verbose=False).factors.full


def tensorly(trials, seed, n_modules):
    from tensorly import cp_to_tensor
    from tensorly.decomposition import non_negative_parafac_hals

    factors = non_negative_parafac_hals(trials, n_modules, init="random", random_state=seed)
    return lambda: cp_to_tensor(factors)


def slicetca(trials, seed, n_spatial, n_temporal, n_spatiotemporal):
    """On more than a million entries it is cut short, since it would take hours."""
    import torch
    from slicetca import decompose

    torch.set_num_threads(1)
    _, model = decompose(
        torch.tensor(np.nan_to_num(trials), dtype=torch.float32),
        (n_spatiotemporal, n_spatial, n_temporal),
        positive=True,
        mask=torch.tensor(~np.isnan(trials)) if np.isnan(trials.min()) else None,
        max_iter=10_000 if trials.size < 10**6 else 100,
        progress_bar=False,
        seed=seed,
    )
    return lambda: model.construct().detach().numpy()
