"""The one reader of users' files. `log.read_log` is the way in."""
