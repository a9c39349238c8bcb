"""Where the tests find things, and which environment they are in."""

import os
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent
FIXTURES = ROOT / "fixtures"
DOCS = ROOT / "docs"
FRAMEWORK_TESTS = ROOT / "tests" / "frameworks"
ENVIRONMENT = os.environ.get("TOX_ENV_NAME", Path(sys.prefix).name)
