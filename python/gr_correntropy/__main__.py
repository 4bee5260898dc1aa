"""`python3 -m gr_correntropy`."""

import sys

from .main import main

sys.exit(main())
