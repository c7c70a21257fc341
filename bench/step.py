"""PyTorch's side of step.js. usage: step.py NETWORK BATCH SIZE TOKENS STEPS"""
import sys
import time

import torch

torch.set_num_threads(1)
name = sys.argv[1]
batch, size, tokens, steps = map(int, sys.argv[2:])

if name == "distilbert":
    from transformers import DistilBertConfig, DistilBertModel

    body, head = DistilBertModel(DistilBertConfig()), torch.nn.Linear(768, 16)
    model = torch.nn.ModuleList([body, head])
    ids = torch.randint(30000, (batch, tokens))
    forward = lambda: head(body(ids, attention_mask=torch.ones_like(ids)).last_hidden_state[:, 0])
else:
    import timm

    model = timm.create_model(name.replace("-", "_"), num_classes=16)
    pages = torch.randn(batch, 3, size, size)
    forward = lambda: model(pages)

model.train()
adam = torch.optim.Adam(model.parameters(), 1e-5)
seconds = []
for _ in range(steps + 1):
    start = time.process_time()
    adam.zero_grad()
    torch.nn.functional.cross_entropy(forward(), torch.arange(batch) % 16).backward()
    adam.step()
    seconds.append(time.process_time() - start)
print(min(seconds[1:]))
