"""What the rules lean on: the settings of each job, its key in the cache, and the results folder."""
