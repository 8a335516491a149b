warren_tests(controller USES controller fakes)
