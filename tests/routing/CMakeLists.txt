warren_tests(routing USES routing)
