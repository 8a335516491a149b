warren_tests(cli USES cli)
