"""One folder for each kind of fit."""
