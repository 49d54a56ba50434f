"""Telling abnormal trajectories from those of a training set."""

from stck.learners.anomaly.detector import AnomalyDetector

__all__ = ["AnomalyDetector"]
