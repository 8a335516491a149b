warren_tests(queue USES queue)
