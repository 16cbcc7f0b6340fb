# The simulated paper study with the paper's sampler settings: four chains, each of 7,200 warm-up
# iterations and 2,400 draws.
#   ./run snakemake --cores 8 --configfile config/examples/paper_sampler.yaml
sampler: {chains: 4, warmup: 7200, draws: 2400, seed: 1}

studies:
  paper_long:
    simulate: {design: paper}
    priors: paper
    models: [PCM, GPCM, PCM_RSt, GPCM_RSt, mtPCM_RSt, mtGPCM_RSt, mtPCM_RSj, mtGPCM_RSj, PCM_RSj]
