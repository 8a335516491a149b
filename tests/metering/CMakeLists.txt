warren_tests(metering USES metering)
