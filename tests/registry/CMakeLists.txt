warren_tests(registry USES registry)
