warren_tests(base USES base io)
