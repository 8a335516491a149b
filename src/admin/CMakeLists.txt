warren_layer(admin USES config controller definitions oversight replication runtime shard)
target_link_libraries(warren_admin PUBLIC Boost::json)
