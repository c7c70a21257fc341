"""Writes test/fixtures/nn/reference.json: what timm and transformers give for the tests' inputs.

usage: python scripts/reference-vectors.py     (needs torch, timm and transformers)
"""
import json
from pathlib import Path

import numpy as np
import timm
import torch
import transformers

torch.set_num_threads(1)
TEXT = "Dear Mr. Müller,\nplease find  invoice no. 4711 (€1,250.00) enclosed. Straße, 東京, Привет!"
TEXT_MODELS = {
    "distilbert": "distilbert/distilbert-base-uncased",
    "minilm": "sentence-transformers/all-MiniLM-L6-v2",
    "minilm-multilingual": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
}


def noise(name, count):
    """Uniform in [-1, 1), as `noise` of test/nn/made.js."""
    bits = np.arange(count, dtype=np.uint32) + np.uint32(sum((i + 1) * ord(c) for i, c in enumerate(name)) * 7919 % 2**32)
    for shift, factor in (16, 0x85EBCA6B), (13, 0xC2B2AE35):
        bits = (bits ^ (bits >> shift)) * np.uint32(factor)
    return torch.tensor((bits ^ (bits >> 16)) / 2**31 - 1)


def grey(*shape):
    return ((noise("grey", int(np.prod(shape))) + 1) * 128).floor().reshape(shape).float()


def imagenet(pixels):
    mean, deviation = (torch.tensor(x).view(3, 1, 1) for x in ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]))
    return (pixels / 255 - mean) / deviation


def made_up(name):
    """A timm network with the weights that `madeUpNet` of test/nn/made.js gives."""
    model = timm.create_model(name, num_classes=0)
    for key, weight in model.state_dict().items():
        values = noise(key, weight.numel()).reshape(weight.shape)
        if weight.dim() == 4:
            weight.copy_(values * (4 / weight[0].numel()) ** 0.5)
        elif weight.dim() == 1:
            weight.copy_(values / 4 + key.endswith(("weight", "running_var")))
    return model


def sample(tensor, count=24):
    """Numbers from evenly spread places, as `sample` of test/nn/made.js."""
    flat = tensor.detach().flatten()
    return [float(f"{flat[i * len(flat) // count + i % 7 * (len(flat) > 7 * count)]:.7g}") for i in range(count)]


def convolutional(model):
    grid = model.eval().forward_features(imagenet(grey(1, 1, 75, 64)))
    return {"pooled": sample(grid.mean((2, 3))), "grid": sample(grid.permute(0, 2, 3, 1))}


def gradients(model, features):
    """The gradient of each weight, as its length and its product with a fixed direction."""
    (features * noise("loss", features.numel()).view(features.shape)).sum().backward()
    return {
        key: [float(f"{x:.7g}") for x in (weight.grad.norm(), weight.grad.flatten().double() @ noise(key, weight.numel()))]
        for key, weight in model.named_parameters()
    }


reference = {"text": TEXT, "pretrained": {}, "madeUp": {}, "siglip": [], "texts": {}, "gradients": {}}
with torch.no_grad():
    for name, source in ("efficientnet-b0", "efficientnet_b0.ra_in1k"), ("resnet18", "resnet18.a1_in1k"):
        reference["pretrained"][name] = convolutional(timm.create_model(source, pretrained=True))
    for n in range(1, 8):
        reference["madeUp"][f"efficientnet-b{n}"] = convolutional(made_up(f"{'tf_' * (n > 4)}efficientnet_b{n}"))

    siglip = transformers.SiglipVisionModel.from_pretrained("google/siglip-base-patch16-224")
    for height, width in (224, 224), (48, 272):
        out = siglip((grey(1, 1, height, width) / 127.5 - 1).expand(1, 3, -1, -1), interpolate_pos_encoding=True)
        reference["siglip"].append({"height": height, "width": width, "pooled": sample(out.pooler_output), "grid": sample(out.last_hidden_state)})

    for name, source in TEXT_MODELS.items():
        ids = transformers.AutoTokenizer.from_pretrained(source)(TEXT).input_ids
        states = transformers.AutoModel.from_pretrained(source)(torch.tensor([ids])).last_hidden_state[0]
        reference["texts"][name] = {"ids": ids, "first": sample(states[0]), "mean": sample(states.mean(0))}

model = timm.create_model("efficientnet_b0.ra_in1k", pretrained=True, num_classes=0).double().train()
reference["gradients"]["efficientnet-b0"] = gradients(model, model(imagenet(grey(3, 1, 75, 64).double())))

model = transformers.AutoModel.from_pretrained(TEXT_MODELS["distilbert"]).double()
ids = torch.tensor(reference["texts"]["distilbert"]["ids"][:24]).view(2, 12)
mask = torch.tensor([[1] * 12, [1] * 7 + [0] * 5])
states = model(ids, attention_mask=mask).last_hidden_state
features = states[:, 0] + (states * mask[..., None]).sum(1) / mask.sum(1, keepdim=True)
reference["gradients"]["distilbert"] = {f"distilbert.{key}": x for key, x in gradients(model, features).items()}

target = Path(__file__).parent.parent / "test/fixtures/nn/reference.json"
target.parent.mkdir(parents=True, exist_ok=True)
target.write_text(json.dumps(reference, ensure_ascii=False) + "\n", encoding="utf-8")
