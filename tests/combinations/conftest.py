import pytest

pytest.register_assert_rewrite("combinations.scenes")
