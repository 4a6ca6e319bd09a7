# In this folder: micromamba create --file environment.yml
name: riskbook
channels:
  - conda-forge
dependencies:
  - python>=3.11,<3.14
  - pip
  - pip:
      - .[lab]
