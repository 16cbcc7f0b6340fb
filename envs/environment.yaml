# ./run installs this by itself. By hand: conda env create -f envs/environment.yaml
name: mtirt
channels:
  - conda-forge
dependencies:
  - python=3.12
  - cmdstan=2.39.0 # brings its C++ compiler and make
  - pip=26.2.1
  - pip:
      - -r requirements.txt
variables:
  PYTHONNOUSERSITE: "1"
