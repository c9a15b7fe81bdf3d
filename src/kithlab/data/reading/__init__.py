"""The one reader of users' files: `opening.read_table` gives a file's cells, and `log.log_of` their meaning."""
