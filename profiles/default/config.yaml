# A job's spec file holds all that it depends on, and changes only when that does.
rerun-triggers: [mtime]
# After a kill, carry on. kithlab takes a lock of its own, which the system frees with the process.
rerun-incomplete: true
nolock: true
# The default scheduler starts a solver before each job.
scheduler: greedy
# kithlab's receipts decide what is stale. A checksum that Snakemake recorded earlier must not overrule them.
max-checksum-file-size: 0
