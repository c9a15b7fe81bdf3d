"""Which of the papers' findings hold on a study's data."""
