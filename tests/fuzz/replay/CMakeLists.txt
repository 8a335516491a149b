warren_tests(fuzz USES fuzz)
target_compile_definitions(fuzz_tests PRIVATE WARREN_FINDINGS="${PROJECT_SOURCE_DIR}/tests/fuzz/findings")
