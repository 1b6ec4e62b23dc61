"""The measures of a sound that cost almost nothing, and so are taken of every clip."""

import numpy as np

from curation.measures.cues.measured import Measured
from curation.media.sound import Samples

_CLIPPED = 0.98  # resampling and lossy coding leave a flattened top a little under full scale


def measure_levels(samples: Samples) -> Measured:
    found, size = Measured(), np.abs(samples)
    found.record(peak_dbfs=20 * np.log10(max(float(size.max()), 2**-16)), clipped_share=np.mean(size >= _CLIPPED))
    return found
