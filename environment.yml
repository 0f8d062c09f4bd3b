# What PyPI cannot supply. Everything else is listed in pyproject.toml.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - swi-prolog
  - detectron2=0.6=cpu*
  - pytorch-cpu
  - torchvision
