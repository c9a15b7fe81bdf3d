"""Rating prediction on arrays: no files, no Snakemake."""
