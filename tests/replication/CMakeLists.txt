warren_tests(replication USES replication)
