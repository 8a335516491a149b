warren_tests(runtime USES runtime)
