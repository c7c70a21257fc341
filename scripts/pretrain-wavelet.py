#!/usr/bin/env python3
"""Rebuilds assets/wavelet.safetensors: a small network that learns to imitate SigLIP, without labels.

usage: pretrain-wavelet.py FOLDER,SHARE,WEIGHT... [--views N] [--steps N] [--invented N] [--batch N]

SHARE of each class in FOLDER is used, the first by hash, so that the rest can be measured on. A page is
drawn in proportion to WEIGHT. Run it in the repository's root. It needs torch, transformers, safetensors,
matplotlib and Pillow, and at its defaults a GPU with 40 GB. docs/jpeg2000.md has the command for the
shipped weights.
"""
import argparse, hashlib, json, multiprocessing, random
from pathlib import Path

import matplotlib, numpy as np, torch
import torch.nn.functional as F
from PIL import Image, ImageDraw, ImageFont, ImageSequence
from safetensors.torch import save
from torch import nn
from transformers import SiglipVisionModel

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
INPUT, SOURCE = (288, 224), (720, 560)  # rows and columns
EMBEDDING, TOKEN, HIDDEN = 256, 128, 512
TEACHER = "google/siglip-base-patch16-224"
INVENTED_SHARE = 0.35
FACES = [
    f"{matplotlib.get_data_path()}/fonts/ttf/{name}.ttf"
    for name in "cmtt10 cmtt10 cmr10 cmss10 cmb10 STIXGeneral STIXGeneralBol STIXGeneralItalic DejaVuSans DejaVuSans-Bold DejaVuSansMono DejaVuSerif".split()
]


def inverted(width, kernel, times=3):
    return [(times * width, 1), (times * width, -kernel), (width, 1)]


# A unit is a list of (channels, kernel), where a negative kernel is depthwise. One convolution
# shrinks the map, and several are a residual block. src/streams/wavelet/student.ts reads this
# table back from the weights' names and shapes.
UNITS = [[(32, 6)], [(48, 3)], inverted(48, 3, 2), [(96, 3)], *[inverted(96, 3)] * 2, [(160, 3)], *[inverted(160, 5)] * 4]


def layer(before, channels, kernel, stride=1):
    size, groups = abs(kernel), channels if kernel < 0 else 1
    padding = (size - stride + 1) // 2
    return nn.Sequential(nn.Conv2d(before, channels, size, stride, padding, groups=groups, bias=False), nn.BatchNorm2d(channels))


class Student(nn.Module):
    def __init__(self, units=UNITS):
        super().__init__()
        self.units, width = nn.ModuleList(), 1
        for index, unit in enumerate(units):
            stride = 4 if index == 0 else 2 if len(unit) == 1 else 1
            self.units.append(nn.ModuleList())
            for channels, kernel in unit:
                self.units[-1].append(layer(width, channels, kernel, stride))
                width = channels
            if len(unit) > 1:
                nn.init.constant_(self.units[-1][-1][1].weight, 0.2)
        self.hidden = layer(width, HIDDEN, 1)
        self.embedding, self.turn = nn.Linear(HIDDEN, EMBEDDING), nn.Linear(HIDDEN, 4)
        self.tokens = nn.Conv2d(HIDDEN, TOKEN, 1)

    def forward(self, grey):
        x = (1 - grey / 255).contiguous(memory_format=torch.channels_last)
        for unit in self.units:
            y = unit[0](x)
            for part in unit[1:]:
                y = part(F.relu(y))
            x = F.relu(y) if len(unit) == 1 else x + y
        hidden = F.relu(self.hidden(x))
        pooled = hidden.mean((2, 3))
        return dict(embedding=self.embedding(pooled), turn=self.turn(pooled), tokens=self.tokens(hidden), grid=x, pooled=pooled)


def choose(folder, share):
    """The files to learn from, each as its hash and its path."""
    classes = {}
    for path in filter(Path.is_file, Path(folder).rglob("*")):
        classes.setdefault(path.parent, []).append((hashlib.sha256(path.read_bytes()).digest(), path))
    return [file for _, files in sorted(classes.items()) for file in sorted(files)[: round(share * len(files))]]


def read(path):
    """Up to three pages of a file, as ink from 0 to 255."""
    frames = zip(range(3), ImageSequence.Iterator(Image.open(path)))
    return [255 - np.asarray(page.convert("L").resize(SOURCE[::-1], Image.BICUBIC)) for _, page in frames]


def invent(seed):
    """A page of nonsense, for the kinds of layout that the real pages lack: forms, tables, slides, notes."""
    r = random.Random(seed)
    width, height = 850, 1100
    sheet = Image.new("L", (width, height))
    pen = ImageDraw.Draw(sheet)
    face = r.choice(FACES)
    size = r.choice([10, 12, 13, 14, 15, 16, 16, 18, 24, 34])
    word = lambda: "".join(r.choices("eeetttaaooiinnsshrdlcumwfgypbv", k=r.randint(1, 9)))
    figure = lambda: f"{10 ** r.uniform(0, 5):,.{r.choice([0, 2])}f}"
    rule = lambda *ends: pen.line(ends, 255, r.choice([1, 1, 2]))

    def write(x, y, room, size=size, style=str, anchor="la", make=word, bold=0):
        font = ImageFont.truetype(face, size)
        text = style(" ".join(make() for _ in range(int(room / size / 2) + 1)))
        text = text[: max(1, int(len(text) * room / font.getlength(text)))]
        pen.text((x, y), text, 255, font, anchor, stroke_width=bold)

    def scrawl(x, y, room):
        tall, slant, thick, end = r.uniform(4, 9), r.uniform(0, 0.7), r.choice([1, 2, 2, 3]), x + room
        while x < end:
            t = np.arange(0, r.randint(2, 8), 0.08)
            rise = tall * (1 - np.cos(2 * np.pi * t)) / 2 * np.array(r.choices([1, 1.2, 1.4, 0.8, 3, -2], k=9))[t.astype(int)]
            along = x + tall * (1.6 * t + r.uniform(0.2, 0.6) * np.sin(2 * np.pi * t)) + slant * rise
            pen.line(list(zip(along, y + 15 + r.gauss(0, 1.5) - rise)), 255, thick)
            x = along[-1] + r.uniform(8, 22)

    def heading(left, right, y):
        large, centred = int(size * r.uniform(1, 2.2)), r.random() < 0.6
        style, room = r.choice([str.upper, str.title]), (right - left) * r.uniform(0.15, 0.7)
        write((left + right) / 2 if centred else left, y, room, large, style, "ma" if centred else "la", bold=r.randint(0, 1))
        return y + 1.5 * large

    def prose(left, right, y, put=write):
        lines, ragged, indent = r.randint(1, 10), r.choice([0, 0.12, 0.6]), r.choice([0, 0, 0, 40, 130])
        if indent:
            write(left, y, r.choice([size, indent - 15]), style=str.upper)
        for line in range(lines):
            put(left + indent, y + line * step, (right - left - indent) * (1 - r.random() * (ragged if line < lines - 1 else 0.8)))
        return y + lines * step

    def notes(left, right, y):
        return prose(left, right, y, scrawl)

    def fields(left, right, y):
        ruled, boxed, fill = r.random() < 0.6, r.random() < 0.3, r.choice([write, scrawl, lambda *_: None])
        for _ in range(r.randint(2, 7)):
            edges = np.linspace(left, right, r.choice([2, 2, 3, 4]))
            for start, end in zip(edges, edges[1:]):
                gap = min(r.uniform(70, 190), 0.5 * (end - start))
                write(start + 4, y + 2, gap - 12, style=r.choice([str.upper, str.title]))
                fill(start + gap, y, (end - start - gap) * r.uniform(0.2, 0.8))
                if boxed:
                    pen.rectangle((start, y, end, y + 1.4 * step), outline=255)
                elif ruled:
                    rule(start + gap, y + 1.2 * size, end - 10, y + 1.2 * size)
            y += 1.4 * step
        return y

    def choices(left, right, y):
        write(left, y, (right - left) * r.uniform(0.5, 1))
        boxes = np.arange(r.randint(1, 5)) * 60
        for _ in range(r.randint(2, 6)):
            y += step
            write(left + 40, y, r.uniform(50, 220))
            for x in (left + right) / 2 + boxes:
                pen.rectangle((x, y, x + 0.8 * size, y + 0.8 * size), outline=255)
        return y + step

    def table(left, right, y):
        rows, across, down = r.randint(3, 28), r.random() < 0.4, r.random() < 0.5
        edges = [left, *np.linspace(left + (right - left) * r.uniform(0.15, 0.45), right, r.randint(2, max(2, 110 // size)))]
        for row in range(rows + 1):
            if across or row in (0, 1, rows):
                rule(left, y + row * step, right, y + row * step)
        for row in range(rows):
            write(left + 4, y + row * step, (edges[1] - left) * r.uniform(0.3, 0.9), style=str.title)
            for start, end in zip(edges[1:], edges[2:]):
                if r.random() < 0.8:
                    write(end - 6, y + row * step, min(0.8 * (end - start), size * r.uniform(1.5, 5)), anchor="ra", make=figure)
        for x in edges if down else []:
            rule(x, y, x, y + rows * step)
        return y + rows * step

    def chart(left, right, y):
        base, xs, bars = y + r.uniform(120, 400), np.linspace(left + 40, right - 40, r.randint(4, 14)), r.random() < 0.5
        tops = [r.uniform(y, base) for _ in xs]
        rule(left, y, left, base, right, base)
        for x, top in zip(xs, tops):
            write(x, base + 4, 2 * size, make=figure)
            pen.rectangle((x - 4, top - 4, x + (20 if bars else 4), base if bars else top + 4), r.choice([0, 120, 255]), 255)
        if not bars:
            rule(*zip(xs, sorted(tops)))
        return base + step

    kinds = [heading, *r.choices([prose, prose, notes, fields, fields, choices, table, table, chart], k=r.randint(1, 3))]
    step = size * r.choice([1.15, 1.2, 1.4, 2]) + 14 * (notes in kinds)
    margin, y, bottom = r.uniform(30, 150) if r.random() < 0.9 else 260, r.uniform(30, 200), r.uniform(300, 1500)
    y = heading(margin, width - margin, y)
    while y < min(bottom, height - 120):
        y = r.choice(kinds)(margin, width - margin, y + r.uniform(0.3, 2) * step)
    if r.random() < 0.2:
        pen.rectangle((margin - 15, 25, width - margin + 15, height - 30), outline=255, width=r.randint(1, 4))
    ink = np.asarray(sheet.resize(SOURCE[::-1], Image.BICUBIC), np.float32)
    wear = np.random.default_rng(seed).normal(1, r.uniform(0, 0.4), SOURCE)
    return (ink * wear * r.uniform(0.8, 1.6)).clip(0, 255).astype(np.uint8)


def shrink(ink):
    """The grey levels that pagesort would render."""
    return (255 * (1 - F.interpolate(ink, INPUT, mode="bilinear", antialias=True))).round().clamp(0, 255).byte()


def draw_views(pages, first, second):
    """Pages that never were: moved, zoomed, partly erased, pasted together and badly scanned."""
    n = len(first)
    between = lambda low, high: low + (high - low) * torch.rand(n, 1, 1, 1, device=DEVICE)
    sometimes = lambda share: between(0, 1) < share
    y = torch.linspace(-1, 1, SOURCE[0], device=DEVICE)[:, None]
    x = torch.linspace(-1, 1, SOURCE[1], device=DEVICE)[None]

    def moved(index, wild):
        reach = torch.where(wild, 1.0, 0.25)
        zoom, tilt = (reach * between(-0.6, 0.35)).exp(), between(-0.03, 0.03) * between(0, 1)
        across = zoom * (reach * between(-0.2, 0.2)).exp() * x + tilt * y + reach * between(-0.3, 0.3)
        down = zoom * y - tilt * x + reach**1.5 * between(-0.8, 0.8)
        down = torch.where(wild & sometimes(0.5), (down + 1) % 2 - 1, down)
        return F.grid_sample(pages[index][:, None] / 255, torch.stack([across[:, 0], down[:, 0]], -1), align_corners=True)

    def box():
        band = (y - between(-1, 1)).abs() < between(0.15, 0.9)
        return band & (sometimes(0.65) | ((x - between(-1, 1)).abs() < between(0.4, 1)))

    ink, other = moved(first, sometimes(0.45)), moved(second, sometimes(0.6))
    ink = torch.where(box() & sometimes(0.2), 0, ink)
    ink = torch.where(box() & (first != second).view(n, 1, 1, 1), other, ink)
    ink = torch.where(sometimes(0.1), F.max_pool2d(F.pad(ink, (0, 1, 0, 1)), 2, 1), ink)
    ink = (ink * (between(-0.5, 0.6) * sometimes(0.6)).exp()).clamp(0, 1)
    ink = torch.maximum(ink, (torch.rand_like(ink) < between(0, 0.15) ** 2 * sometimes(0.15)).float())
    tint = (between(0, 0.25) + between(-0.06, 0.06) * y).clamp(min=0) * sometimes(0.15)
    ink = tint + (1 - tint) * ink
    return torch.where(sometimes(0.01), 1 - ink, ink)


def open_teacher():
    model = SiglipVisionModel.from_pretrained(TEACHER).to(DEVICE, torch.bfloat16 if DEVICE == "cuda" else torch.float32)

    @torch.no_grad()
    def teach(grey):
        """What the image streams take from SigLIP, and its middle blocks' tokens on the student's grid."""
        said = model((grey / 127.5 - 1).to(model.dtype).expand(-1, 3, -1, -1), interpolate_pos_encoding=True, output_hidden_states=True)
        tokens = sum(F.layer_norm(said.hidden_states[block].float(), (768,)) for block in (6, 8, 10))
        whole = torch.cat([F.normalize(said.pooler_output.float()), F.normalize(tokens.mean(1))], 1)
        return whole, F.avg_pool2d(tokens.unflatten(1, (INPUT[0] // 16, -1)).permute(0, 3, 1, 2), 2)

    return teach


def reducer(sample, width):
    """Standardises axis 1 and keeps its main components, half whitened so that the weak ones count."""
    centre = sample.mean(0)
    rows = (sample - centre).movedim(1, -1).flatten(0, -2)
    deviation = rows.std(0)
    values, vectors = torch.linalg.eigh(torch.cov((rows / deviation).T))
    values, vectors = values.flip(0)[:width].clamp(min=1e-3), vectors.flip(1)[:, :width]
    matrix = vectors / deviation[:, None] * values**-0.25 / values.sqrt().mean().sqrt()
    return lambda x: ((x - centre).movedim(1, -1) @ matrix).movedim(-1, 1).half()


def make_lessons(pages, odds, teach, count, batch):
    """Views with the teacher's word on them. Some are then turned, and the student must say how."""
    said = [teach(shrink(pages[odds.multinomial(batch, True), None] / 255)) for _ in range(min(24, max(1, count // batch)))]
    reduce = [reducer(torch.cat(parts), width) for parts, width in zip(zip(*said), (EMBEDDING, TOKEN))]
    lessons = None
    for start in range(0, count, batch):
        first, second = odds.multinomial(2 * batch, True).chunk(2)
        second = torch.where(torch.rand(batch, device=DEVICE) < 0.6, second, first)
        ink = draw_views(pages, first, second)
        grey, turn = shrink(ink), torch.zeros(batch, dtype=torch.long, device=DEVICE)
        embedding, tokens = (change(part) for change, part in zip(reduce, teach(grey)))
        for quarters, share in ((1, slice(0, batch // 32)), (3, slice(batch // 32, batch // 16)), (2, slice(batch // 16, batch // 8))):
            grey[share], turn[share] = shrink(ink[share].rot90(quarters, (2, 3))), quarters
        made = dict(grey=grey, turn=turn, embedding=embedding, tokens=tokens)
        lessons = lessons or {name: part.new_empty(count, *part.shape[1:]) for name, part in made.items()}
        for name, part in made.items():
            lessons[name][start : start + batch] = part[: count - start]
    return lessons


def orthogonal(matrices):
    """Newton and Schulz's iteration, with the coefficients of Muon (Jordan et al., 2024)."""
    x = F.normalize(matrices.flatten(2).bfloat16(), dim=(1, 2))
    tall = x.shape[1] > x.shape[2]
    x = x.mT if tall else x
    for _ in range(5):
        square = x @ x.mT
        x = 3.4445 * x + (-4.775 * square + 2.0315 * square @ square) @ x
    return (x.mT if tall else x).reshape(matrices.shape) * (0.2 * max(x.shape[1:]) ** 0.5)


def train(student, lessons, steps, batch, rate=6e-3, decay=0.1):
    """Muon for the full convolutions, and Adam for the rest."""
    student.to(DEVICE, memory_format=torch.channels_last).train()
    full = [part.weight for part in student.units[1:].modules() if isinstance(part, nn.Conv2d) and part.groups == 1]
    alike = [[weight for weight in full if weight.shape == shape] for shape in dict.fromkeys(weight.shape for weight in full)]
    momenta = [torch.zeros(len(group), *group[0].shape, device=DEVICE) for group in alike]
    adam = torch.optim.AdamW([p for p in student.parameters() if all(p is not weight for weight in full)], betas=(0.9, 0.98), weight_decay=0.01, fused=True)
    for step in range(steps):
        now = adam.param_groups[0]["lr"] = rate * min((step + 1) / 100, 1, (1 - step / steps) / 0.7)
        index = torch.randint(len(lessons["grey"]), (batch,), device=DEVICE)
        lesson = {name: part[index] for name, part in lessons.items()}
        with torch.autocast(DEVICE, torch.bfloat16, enabled=DEVICE == "cuda"):
            said = student(lesson["grey"])
        miss = lambda name: (said[name].float() - lesson[name]).square().flatten(1).mean(1)
        upright = lesson["turn"] == 0
        losses = [(miss("embedding") * (0.3 + 0.7 * upright)).mean(), (miss("tokens") * upright).mean(), F.cross_entropy(said["turn"].float(), lesson["turn"])]
        student.zero_grad()
        (losses[0] + losses[1] + 0.15 * losses[2]).backward()
        adam.step()
        with torch.no_grad():
            for group, momentum in zip(alike, momenta):
                gradient = torch.stack([weight.grad for weight in group])
                for weight, change in zip(group, orthogonal(gradient + 0.95 * momentum.mul_(0.95).add_(gradient))):
                    weight.mul_(1 - now * decay).sub_(change, alpha=now)
        if (step + 1) % max(1, steps // 4) == 0:
            print(f"step {step + 1}: embedding, tokens, turn", *(f"{loss.item():.3f}" for loss in losses), flush=True)
    return student.eval()


@torch.no_grad()
def export(student, hashes):
    """Rounds each row of weights to bytes, folds in batch normalisation, and notes what a test should see."""
    student, tensors = student.cpu(), {"pages": torch.tensor([list(digest[:8]) for digest in hashes], dtype=torch.uint8)}
    layers = [(name, *part) for name, part in student.named_modules() if isinstance(part, nn.Sequential)]
    for name, linear, norm in [*layers, ("turn", student.turn, None)]:
        rows = linear.weight.flatten(1)
        scale = rows.abs().amax(1).clamp(min=1e-12) / 127
        rounded = (rows / scale[:, None]).round()
        linear.weight.copy_((rounded * scale[:, None]).view(linear.weight.shape))
        gain = norm.weight / (norm.running_var + norm.eps).sqrt() if norm else 1
        tensors[f"{name}.weight"] = rounded.to(torch.int8).view(linear.weight.shape)
        tensors[f"{name}.scale"] = scale * gain
        tensors[f"{name}.bias"] = norm.bias - gain * norm.running_mean if norm else linear.bias.clone()
    saved = save(tensors)
    Path("assets/wavelet.safetensors").write_bytes(saved)
    print("SHA-256, for src/streams/wavelet/pretrained.ts:", hashlib.sha256(saved).hexdigest())

    at = torch.arange(INPUT[0] * INPUT[1]).view(1, 1, *INPUT)
    said = student(torch.where(at // INPUT[1] % 9 < 3, at * 37 % 256, 255))
    said["cells"] = F.avg_pool2d(said["grid"], 3, (3, 2))
    reference = {name: [round(x, 4) for x in said[name].flatten()[:24].tolist()] for name in ("pooled", "cells", "turn")}
    Path("test/fixtures/reference/wavelet.json").write_text(json.dumps({**reference, "pretrainedOn": hashes[0].hex()}) + "\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("sets", nargs="+", type=lambda typed: typed.rsplit(",", 2))
    parser.add_argument("--views", type=int, default=150_000)
    parser.add_argument("--steps", type=int, default=4000)
    parser.add_argument("--invented", type=int, default=3000)
    parser.add_argument("--batch", type=int, default=384)
    options = parser.parse_args()
    torch.manual_seed(0)
    files = [(*file, float(weight)) for folder, share, weight in options.sets for file in choose(folder, float(share))]
    with multiprocessing.Pool() as pool:
        real, invented = pool.map(read, [path for _, path, _ in files]), pool.map(invent, range(options.invented))
    pages = torch.tensor(np.stack([page for document in real for page in document] + invented), device=DEVICE)
    weights = torch.tensor([weight for (_, _, weight), document in zip(files, real) for _ in document])
    odds = torch.cat([(1 - INVENTED_SHARE) * weights / weights.sum(), torch.full((options.invented,), INVENTED_SHARE / options.invented)])
    lessons = make_lessons(pages, odds.to(DEVICE), open_teacher(), options.views, min(256, options.batch))
    export(train(Student(), lessons, options.steps, options.batch), [digest for digest, _, _ in files])
