warren_layer(fuzz USES fakes management perf)
# See forged_checksums.h.
target_link_options(warren_fuzz INTERFACE -Wl,--wrap=crc32_iscsi)

# main.cpp is all that depends on libFuzzer. The other presets only compile it.
if(WARREN_SANITIZERS MATCHES fuzzer)
  # File by file, so that each program links only its own target.
  set_target_properties(warren_fuzz PROPERTIES UNITY_BUILD OFF)
  foreach(name config frames log_files peers tables)
    add_executable(fuzz_${name} driver/main.cpp)
    target_compile_definitions(fuzz_${name} PRIVATE WARREN_FUZZ_TARGET=${name}_target)
    target_link_libraries(fuzz_${name} PRIVATE warren_fuzz -fsanitize=fuzzer)
  endforeach()
else()
  target_compile_options(warren_fuzz PRIVATE -O0)
  add_library(fuzz_driver OBJECT driver/main.cpp)
  target_compile_definitions(fuzz_driver PRIVATE WARREN_FUZZ_TARGET=frames_target)
  target_link_libraries(fuzz_driver PRIVATE warren_fuzz)
  add_subdirectory(replay)
endif()
