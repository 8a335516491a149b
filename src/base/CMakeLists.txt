warren_layer(base LINKS OpenSSL::Crypto spdlog::spdlog PkgConfig::isal)
target_link_libraries(warren_base PUBLIC fmt::fmt Boost::headers)
target_compile_definitions(warren_base PUBLIC WARREN_VERSION="${PROJECT_VERSION}")
