"""Fixtures that several test files use."""
import os

import pytest
from support import TARGETS, harrier


@pytest.fixture(scope="module")
def fuzz_target(tmp_path_factory):
    """Builds a source in targets/fuzz with `harrier cc`, once for each set of flags."""
    built = {}

    def build_once(source, *flags, compiler="clang"):
        key = (source, flags, compiler)
        if key not in built:
            built[key] = tmp_path_factory.mktemp("build") / "target"
            harrier("cc", "-O1", *flags, TARGETS / "fuzz" / source, "-o", built[key],
                    env={**os.environ, "HARRIER_CC": compiler})
        return built[key]

    return build_once
