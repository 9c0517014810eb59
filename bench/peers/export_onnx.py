"""Writes NAME.onnx and NAME.npz for each benchmark model. Needs PyTorch, torchvision, transformers and onnx."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
import torchvision
import transformers

Sample = dict[str, torch.Tensor]


def classifier(network: torch.nn.Module) -> tuple[torch.nn.Module, Sample]:
    # Untrained batch norms let activations decay to subnormal numbers, which are slow for any runtime.
    torch.optim.swa_utils.update_bn([torch.randn(4, 3, 224, 224)], network)
    return network, {"image": torch.randn(1, 3, 224, 224)}


def models() -> Iterator[tuple[str, torch.nn.Module, Sample]]:
    yield "resnet50", *classifier(torchvision.models.resnet50())
    yield "mobilenet_v2", *classifier(torchvision.models.mobilenet_v2())
    yield "efficientnet_b0", *classifier(torchvision.models.efficientnet_b0())
    size = transformers.BertConfig(num_hidden_layers=6, hidden_size=384, intermediate_size=1536, num_attention_heads=12, return_dict=False)
    yield "minilm", transformers.BertModel(size), {"tokens": torch.randint(size.vocab_size, (1, 128)), "mask": torch.ones(1, 128).long()}
    yield "lstm", torch.nn.LSTM(input_size=128, hidden_size=256, num_layers=2), {"steps": torch.randn(100, 1, 128)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(1)
    for name, network, sample in models():
        torch.onnx.export(network.eval(), tuple(sample.values()), folder / f"{name}.onnx", input_names=list(sample), dynamo=False)
        np.savez(folder / f"{name}.npz", **{key: value.numpy() for key, value in sample.items()})


if __name__ == "__main__":
    main()
