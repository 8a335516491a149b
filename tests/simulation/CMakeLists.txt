warren_tests(simulation LABEL simulation USES shard fakes)
