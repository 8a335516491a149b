warren_tests(simulation LABEL simulation USES simulator)
