"""The PyTorch side: reference answers, and the fused baseline that the example is timed against."""

import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import timm
import torch
from safetensors.torch import load_file, save_file
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

Layer = Callable[..., torch.Tensor]

torch.backends.cudnn.allow_tf32 = False
torch.backends.cuda.matmul.allow_tf32 = False
torch.set_grad_enabled(False)


def trained_resnet18(weights: Path) -> Any:
    model = timm.create_model("resnet18.a1_in1k")
    model.load_state_dict(load_file(weights))
    return model.cuda().eval()


def random_resnet50(images: torch.Tensor, save_to: Path) -> Any:
    """Its batch norms take their statistics from `images`, which keeps activations within FP16's range."""
    torch.manual_seed(0)
    model = timm.create_model("resnet50").cuda()
    for name, module in model.named_modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.fill_(0.2 if name.endswith("bn3") else 1.0)
    model.train()(images.cuda())
    save_file(model.state_dict(), save_to)
    return model.eval()


def fused(model: Any, dtype: torch.dtype, layout: torch.memory_format) -> Layer:
    """The model with batch norm folded, and cuDNN's fused convolution, add and ReLU."""

    def layer(conv: Any, norm: Any, relu: bool = True) -> Layer:
        folded = fuse_conv_bn_eval(conv, norm)
        weight, bias = folded.weight.to(dtype, memory_format=layout), folded.bias.to(dtype)
        geometry = (conv.stride, conv.padding, conv.dilation, conv.groups)

        def run(x: torch.Tensor, residual: torch.Tensor | None = None) -> torch.Tensor:
            if residual is not None:
                return torch.cudnn_convolution_add_relu(x, weight, residual, 1.0, bias, *geometry)
            return (torch.cudnn_convolution_relu if relu else functional.conv2d)(x, weight, bias, *geometry)

        return run

    stem = layer(model.conv1, model.bn1)
    blocks: list[tuple[list[Layer], Layer | None]] = []
    for block in (*model.layer1, *model.layer2, *model.layer3, *model.layer4):
        numbers = (1, 2, 3) if hasattr(block, "conv3") else (1, 2)
        path = [layer(getattr(block, f"conv{i}"), getattr(block, f"bn{i}")) for i in numbers]
        shortcut = layer(block.downsample[0], block.downsample[1], relu=False) if block.downsample else None
        blocks.append((path, shortcut))
    fc_weight, fc_bias = model.fc.weight.to(dtype), model.fc.bias.to(dtype)

    def forward(x: torch.Tensor) -> torch.Tensor:
        x = functional.max_pool2d(stem(x), 3, 2, 1)
        for path, shortcut in blocks:
            residual = shortcut(x) if shortcut else x
            for conv in path[:-1]:
                x = conv(x)
            x = path[-1](x, residual)
        return functional.linear(x.mean((2, 3)), fc_weight, fc_bias)

    return forward


def time_baseline(model: Any, images: torch.Tensor, half: bool) -> tuple[float, torch.Tensor]:
    """Median microseconds per graph replay, measured as the example's --time does, and the logits."""
    dtype = torch.float16 if half else torch.float32
    layout = torch.channels_last if half else torch.contiguous_format
    forward = fused(model, dtype, layout)
    x = images.cuda().to(dtype, memory_format=layout)
    forward(x)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        logits = forward(x)

    def one_round(passes: int = 5) -> float:
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        start.record()
        for _ in range(passes):
            graph.replay()
        end.record()
        end.synchronize()
        return float(start.elapsed_time(end)) * 1000 / passes

    one_round(10)
    return statistics.median(one_round() for _ in range(15)), logits.float().cpu()
