# The path of an output holds the key of all that it depends on, so Snakemake need not compare anything else.
rerun-triggers: [mtime]
# After a kill, carry on. kithlab takes a lock of its own, which the system frees with the process.
rerun-incomplete: true
nolock: true
# The default scheduler starts a solver before each job.
scheduler: greedy
