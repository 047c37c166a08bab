"""What the expression networks share."""

from torch import Tensor, nn

from mien.core.expressions import LABELS


class ExpressionNet(nn.Module):
    def __init__(self, features: nn.Module, width: int) -> None:
        super().__init__()
        self.features = features
        self.classifier = nn.Linear(width, len(LABELS))

    def forward(self, inputs: Tensor) -> Tensor:
        logits: Tensor = self.classifier(self.features(inputs))
        return logits
