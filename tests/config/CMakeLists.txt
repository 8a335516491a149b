warren_tests(config USES config)
