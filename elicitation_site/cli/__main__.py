import sys

from elicitation_site.cli import main

if __name__ == "__main__":
    sys.exit(main())
