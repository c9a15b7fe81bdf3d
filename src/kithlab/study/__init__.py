"""A study, whatever its task: the plan, the exams, the one loop, and the model that it ends in."""
