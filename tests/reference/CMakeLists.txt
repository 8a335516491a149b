warren_tests(reference USES cli config definitions management)
target_compile_definitions(reference_tests PRIVATE WARREN_DOCS="${PROJECT_SOURCE_DIR}/docs")
