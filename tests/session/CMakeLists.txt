warren_tests(session USES session)
