# Python from conda-forge; the rest through pip, as Snakemake is not on conda-forge.
name: kithlab
channels: [conda-forge, nodefaults]
dependencies:
  - python=3.11
  - pip
  - pip:
      - --constraint constraints.txt
      - --editable .
