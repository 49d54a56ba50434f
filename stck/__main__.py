import sys

from stck.cli import main

sys.exit(main())
