"""One session with the built-in agents, in plain float64. It imports nothing from the package."""

import math

import numpy as np

MAX_ENTROPY = math.log2(3)


def unit(x):
    return x / np.linalg.norm(x)


def cosine(a, b):
    return unit(a) @ unit(b)


def project(x, center, least):
    if cosine(x, center) >= least:
        return unit(x)
    return least * center + math.sqrt(1 - least**2) * unit(x - (x @ center) * center)


def disagreement(*positions):
    support = [np.mean([max(0, cosine(a, b)) for b in positions]) for a in positions]
    return -np.mean(np.log2(support))


def run(proposal, center, soul, alpha=0.5, sign=1):
    """The outcome, entropies, consensus and confidence. A `sign` of -1 gives the source's loss."""
    p, center = unit(np.float64(proposal)), unit(np.float64(center))
    entropies, shifts, syntheses = [], [], []
    for _ in range(7):
        c = project(0.3 * soul - p, center, 0.6)
        s = unit(alpha * (sign * p + c) + (1 - alpha) * center)
        entropies.append(disagreement(p, c, s))
        if entropies[-1] > 0.85 or cosine(p, c) > 0.85:
            return "selah", entropies, np.full(len(p), np.nan), np.nan
        shifts.append(1 - cosine(p, s))
        syntheses.append(p := s)
        if len(shifts) >= 3 and max(shifts[-3:]) < 0.1:
            outcome, consensus = "converged", s
            break
    else:
        outcome, consensus = "forced", (1 - np.array(entropies) / MAX_ENTROPY) @ syntheses
    if cosine(consensus, center) < 0.6:
        consensus = project(consensus, center, 0.7)
    return outcome, entropies, unit(consensus), 1 - np.mean(entropies[-3:]) / MAX_ENTROPY
