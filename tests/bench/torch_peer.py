"""Times a pair sum under torch.compile, for the kernels' benchmark.

Usage: torch_peer.py distance|wave POINTS K
Prints the median time in seconds, and the error on 256 rows.
"""

import statistics
import sys
import time

import torch


def terms(rows, points, weights, k, wave):
    x, y, z = (rows[:, None, axis] - points[None, :, axis] for axis in range(3))
    kr = k * torch.sqrt(x * x + y * y + z * z)
    if not wave:
        return [kr * weights[0]]
    cos, sin = torch.cos(kr), torch.sin(kr)
    return [cos * weights[0] - sin * weights[1],
            sin * weights[0] + cos * weights[1]]


def sums(points, weights, k, wave):
    return [part.sum(1) for part in terms(points, points, weights, k, wave)]


def main():
    wave, count, k = sys.argv[1] == "wave", int(sys.argv[2]), float(sys.argv[3])
    torch.manual_seed(1)
    points = torch.rand(count, 3, device="cuda")
    weights = torch.rand(2, count, device="cuda")
    compiled = torch.compile(sums, dynamic=False)
    times = []
    for _ in range(10):
        torch.cuda.synchronize()
        start = time.perf_counter()
        found = compiled(points, weights, k, wave)
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)

    exact = points.double()
    right = torch.stack(terms(exact[:256], exact, weights.double(), k, wave))
    miss = (torch.stack(found)[:, :256] - right.sum(2)).norm(dim=0)
    error = (miss / right.norm(dim=0).sum(1)).max().item()
    print(statistics.median(times[1:]), error)


if __name__ == "__main__":
    main()
