# conda env create -f environment.yml && conda activate vtlib && make reproduce
name: vtlib
channels:
  - conda-forge
dependencies:
  - python=3.11
  - pip
  - make
  - pytorch-cpu=2.13.0
  - pip:
      - --constraint constraints.txt
      - --editable .[dev]
