warren_tests(raft USES raft fakes)
