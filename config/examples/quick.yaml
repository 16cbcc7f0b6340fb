# A small simulated study that goes through every stage, to try an installation.
#   ./run snakemake --cores 2 --configfile config/examples/quick.yaml
studies:
  quick:
    simulate: {design: quick}
    models: [GPCM, GPCM_RSt, mtGPCM_RSt]
