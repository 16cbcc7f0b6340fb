# The default study. README.md in this folder explains every setting, and examples/ has
# configs to copy and run with --configfile.
results: results

sampler: {chains: 4, warmup: 500, draws: 1000, seed: 1}  # warmup and draws are per chain

studies:
  # The data of Kumano & Nomura (2019) are not public, so this study simulates their design.
  paper:
    simulate: {design: paper}
    priors: paper
    models:
      - PCM
      - GPCM
      - PCM_RSt
      - GPCM_RSt
      - mtPCM_RSt
      - mtGPCM_RSt
      - mtPCM_RSj
      - mtGPCM_RSj
      - PCM_RSj
