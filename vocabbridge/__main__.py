import sys

from vocabbridge.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
