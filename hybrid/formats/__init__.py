"""Readers and writers: scenes, annotations, labels and tracks."""
