"""One short command a rule: read its inputs, call the study, write into its folder."""
