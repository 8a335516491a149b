warren_tests(message USES message)
