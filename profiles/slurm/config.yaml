# snakemake --profile profiles/slurm, with the `slurm` extra installed. profiles/default still applies.
# Each job states its threads, memory and run time, estimated from the data; `set-resources` overrides them.
# Add your site's under default-resources: slurm_partition, slurm_account.
executor: slurm
jobs: 100
# The most threads that one job gets.
cores: 8
retries: 2
latency-wait: 60
