"""Convolves with PyTorch, on the main thread and on an OpenMP worker. With an argument, it takes just one more
step, after a line of input."""

import sys

import torch

torch.set_num_threads(2)
layer = torch.nn.Conv2d(32, 64, 3)
batch = torch.rand(16, 32, 32, 32, requires_grad=True)
layer(batch).sum().backward()
print(flush=True)
if sys.argv[1:]:
    input()
    layer(batch).sum().backward()
while not sys.argv[1:]:
    layer(batch).sum().backward()
