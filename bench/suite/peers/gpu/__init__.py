"""Peers as a user of PyTorch or CuPy would write them. All arithmetic is float32, without TF32."""

import torch

torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = False
torch.backends.cudnn.benchmark = True
torch.set_default_device("cuda")
