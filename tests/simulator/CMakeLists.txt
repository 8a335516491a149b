warren_layer(simulator USES shard fakes LINKS GTest::gtest)
