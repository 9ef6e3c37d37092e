"""One thread for linear algebra."""

import numpy  # noqa: F401  # its library must be loaded before it can be limited
import scipy.linalg  # noqa: F401
from threadpoolctl import ThreadpoolController

# The products here are too small to gain from threads, whose number would also change their rounding.
one_thread = ThreadpoolController().wrap(limits=1)
