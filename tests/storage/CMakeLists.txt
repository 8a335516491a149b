warren_tests(storage USES storage fakes)
