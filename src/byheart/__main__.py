import sys

from byheart.cli import main

sys.exit(main())
