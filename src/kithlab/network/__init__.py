"""Contact recommendation and link prediction on arrays: no files, no Snakemake."""
