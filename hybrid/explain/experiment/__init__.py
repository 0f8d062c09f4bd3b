"""Alter an image and its scene together, ask the model, and compare with a control."""
