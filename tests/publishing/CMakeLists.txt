warren_tests(publishing USES publishing)
