warren_layer(runtime USES io LINKS OpenSSL::SSL Threads::Threads)
target_compile_definitions(warren_runtime PUBLIC BOOST_ASIO_SEPARATE_COMPILATION)
