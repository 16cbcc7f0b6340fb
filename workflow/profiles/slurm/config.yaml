# For snakemake-executor-plugin-slurm; see docs/running.md. The rules estimate their own memory,
# time and threads. Flags on the command line override this file.
executor: slurm
jobs: 100
local-cores: 2  # for the small jobs that stay on the login node
max-threads: 32  # at most the cores of a node
retries: 2  # each with twice the memory and time
keep-going: true
rerun-incomplete: true
latency-wait: 60  # seconds for a file to appear on a shared file system
groups:
  predict: predict_and_measure
  measure: predict_and_measure
