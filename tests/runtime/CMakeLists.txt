warren_tests(runtime USES runtime LINKS OpenSSL::SSL)
