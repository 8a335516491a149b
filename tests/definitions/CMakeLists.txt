warren_tests(definitions USES definitions)
