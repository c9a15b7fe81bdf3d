"""The figures. Each is a function from a study's results to a canvas with its caption."""

import logging

# Building the font cache and cutting fonts down for a PDF are no news to the user.
for _library in "matplotlib", "fontTools":
    logging.getLogger(_library).setLevel(logging.ERROR)
