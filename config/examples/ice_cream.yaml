# A simulated label study, which needs no data: annotators name the flavour of ice creams, and some
# lie between two flavours. The simulated truth serves as gold.
#   ./run snakemake --cores 2 --configfile config/examples/ice_cream.yaml
studies:
  ice_cream:
    simulate: {design: ice_cream}
