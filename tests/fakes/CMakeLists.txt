warren_layer(fakes USES io)
target_include_directories(warren_fakes PUBLIC ${PROJECT_SOURCE_DIR}/tests)
