from ecphore.core.testing import conformance

test_conformance = conformance("ecphore-bayes")
