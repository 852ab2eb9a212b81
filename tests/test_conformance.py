"""Every built-in plugin passes the checks that outside authors get."""

from ecphore.core.testing import conformance

test_built_in_plugins_conform = conformance("ecphore")
