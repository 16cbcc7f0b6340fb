"""What Snakemake needs: targets, settings and resources of jobs, and the end of a run."""
