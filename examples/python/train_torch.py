"""An additive classifier. A PyTorch network draws a curve for each feature, and a shardgrad layer applies them."""

from pathlib import Path

import torch
from tables import for_classification, say, say_rows_right

import shardgrad
import shardgrad.torch

additive = shardgrad.compile(Path(__file__).with_name("additive.h"))
X, y = for_classification(__doc__)
rows = float(shardgrad.all_sum(len(y)))
scores = shardgrad.torch.function(additive.scores)


class Model(torch.nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.curves = torch.nn.Sequential(torch.nn.Linear(1, 16), torch.nn.Tanh(), torch.nn.Linear(16, features))

    def forward(self, X: torch.Tensor) -> torch.Tensor:
        knots = torch.linspace(-3, 3, 17).unsqueeze(1)
        mine: torch.Tensor = scores(self.curves(knots).T, X)
        return mine


torch.manual_seed(0)  # The ranks start with the same weights, and get the same gradients.
model = Model(X.shape[1])
optimiser = torch.optim.Adam(model.parameters(), lr=0.01)
inputs, labels = torch.from_numpy(X), torch.from_numpy(y)
for step in range(301):
    # Each rank has the loss of its own rows. The layer's backward pass sums the curves' gradients over the ranks.
    loss = torch.nn.functional.binary_cross_entropy_with_logits(model(inputs), labels, reduction="sum") / rows
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    if step % 100 == 0:
        say(f"loss at step {step}: {shardgrad.all_sum(loss.item()):.6f}")
say_rows_right(model(inputs).detach().numpy(), y)
