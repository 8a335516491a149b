warren_tests(perf USES perf)
