"""Cooke's Classical Model, with EXCALIBUR's conventions. See docs/classical-model.md."""

from calibration_engine.classical.makers import DecisionMaker, decision_maker, held_out
from calibration_engine.classical.scores import ExpertScore, Scores, score
from calibration_engine.classical.settings import Settings, Weights

__all__ = [
    "DecisionMaker",
    "ExpertScore",
    "Scores",
    "Settings",
    "Weights",
    "decision_maker",
    "held_out",
    "score",
]
