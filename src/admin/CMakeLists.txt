warren_layer(admin USES config controller definitions replication runtime)
target_link_libraries(warren_admin PUBLIC Boost::json)
