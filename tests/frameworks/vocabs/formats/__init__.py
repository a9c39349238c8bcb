import pytest

pytest.register_assert_rewrite("tests.frameworks.vocabs.formats.judges")
