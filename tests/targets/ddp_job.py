"""A training job for torchrun. The rank that is given first gets a shard that cannot be opened, at the third step."""

import os
import sys

import torch
import torch.distributed
from torch.nn.parallel import DistributedDataParallel
from torch.utils.data import DataLoader, Dataset


class Shards(Dataset):
    def __len__(self):
        return 100

    def __getitem__(self, index):
        if index == 3 and os.environ["RANK"] == sys.argv[1]:
            open(sys.argv[2])
        return torch.ones(8)


def train():
    model = DistributedDataParallel(torch.nn.Linear(8, 1))
    for step, batch in enumerate(DataLoader(Shards(), num_workers=2)):  # loads
        if step == 2:
            os.write(1, b"training\n")
        model(batch).sum().backward()  # reduces


torch.distributed.init_process_group("gloo")
train()
