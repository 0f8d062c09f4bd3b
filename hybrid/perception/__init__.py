"""Pixels to predictions and scenes: images, classifiers, detectors and their training."""
