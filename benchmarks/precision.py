"""Training the anatomy chapter's large networks at each precision, in images a second.

    python benchmarks/precision.py [DEVICE [NETWORK ...]]

The baseline is a plain torch loop over tensors that are already on the device. Where bfloat16 is
not native, ``auto`` is timed too, and the slow emulation takes only one step a round.
"""

import statistics
import sys
import time
from functools import partial

import timing  # isort: split

import torch
from torch.nn.functional import cross_entropy

from learndyn import nets
from learndyn.base.devices import repeatable, resolve_precision
from learndyn.continual import Task, train

DEVICE = sys.argv[1] if len(sys.argv) > 1 else "cpu"
STEPS = 8 if DEVICE == "cpu" else 100
BATCH = 128
NATIVE = resolve_precision("auto", DEVICE) == "bfloat16"
X = torch.randn(STEPS * BATCH, 3, 32, 32, device=DEVICE)
Y = torch.arange(len(X), device=DEVICE) % 10


def ours(model, precision, images=STEPS * BATCH):
    sgd = {"learning_rate": 0.003, "momentum": 0.9, "batch_size": BATCH, "test": "none"}
    train(model, [Task(X[:images], Y[:images], X[:2], Y[:2])], precision=precision, **sgd)
    return images


def plain(model, precision):
    optimiser = torch.optim.SGD(model.train().parameters(), 0.003, 0.9)
    for rows in torch.randperm(len(X), device=DEVICE).split(BATCH):
        optimiser.zero_grad()
        with torch.autocast(DEVICE, torch.bfloat16, enabled=precision == "bfloat16"):
            loss = cross_entropy(model(X[rows]), Y[rows])
        loss.backward()
        optimiser.step()
    loss.item()  # Waits for a GPU, as ours does.
    return len(X)


def speed(call):
    start = time.perf_counter()
    images = call()
    return images / (time.perf_counter() - start)


if __name__ == "__main__":
    with repeatable(DEVICE) as machine:
        print(machine)
        for kind in (getattr(nets, name) for name in sys.argv[2:] or ("VGG", "ResNet", "DenseNet")):
            model = kind(10, seed=0).to(DEVICE)
            calls = {}
            for precision in ("full", "bfloat16") if NATIVE else ("full",):
                calls[f"{precision}, plain loop"] = partial(plain, model, precision)
                calls[f"{precision}, ours"] = partial(ours, model, precision)
            if not NATIVE:
                calls["auto, ours"] = partial(ours, model, "auto")
                calls["emulated bfloat16, ours"] = partial(ours, model, "bfloat16", BATCH)
            rounds = [{name: speed(call) for name, call in calls.items()} for _ in range(4)][1:]
            for name in calls:
                median = statistics.median(each[name] for each in rounds)
                gain = timing.ratio(*([r[n] for r in rounds] for n in (name, "full, plain loop")))
                print(f"{kind.__name__}, {name}: {median:,.0f}; {gain}", flush=True)
