"""One folder for each kind of fit."""

# Importing these registers their sentences.
import leastwise.document.reading
import leastwise.document.verdicts
import leastwise.fit.groups.presentation
import leastwise.models.both_errors.presentation
import leastwise.models.calibration.presentation
import leastwise.models.curve.presentation  # noqa: F401
