"""The model that a study ships: fitting it on everything, answering requests, and keeping it in a folder."""
