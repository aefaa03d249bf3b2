"""Expert elicitation mathematics: studies, the Classical Model and GP calibration."""

from calibration_engine.distributions import Distribution
from calibration_engine.study import (
    Answer,
    Beta,
    Expert,
    Quantiles,
    Question,
    Scale,
    Study,
    StudyError,
)

__all__ = [
    "Answer",
    "Beta",
    "Distribution",
    "Expert",
    "Quantiles",
    "Question",
    "Scale",
    "Study",
    "StudyError",
]
