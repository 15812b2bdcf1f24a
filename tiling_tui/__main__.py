import sys

from tiling_tui.cli.main import main

sys.exit(main())
