# One static library per folder of src/. USES names the layers below it; LINKS, outside libraries.
function(warren_layer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_library(warren_${name} STATIC ${sources})
  target_include_directories(warren_${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
  list(TRANSFORM arg_USES PREPEND warren_)
  target_link_libraries(warren_${name} PUBLIC ${arg_USES} PRIVATE ${arg_LINKS})
endfunction()

# One GoogleTest program per folder of tests/.
function(warren_tests name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "OPTIMISED" "LABEL" "USES;LINKS")
  file(GLOB sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*.cpp)
  add_executable(${name}_tests ${sources})
  target_include_directories(${name}_tests PRIVATE ${PROJECT_SOURCE_DIR}/tests)
  # Optimising test bodies costs far more build time than it saves in running them.
  if(NOT arg_OPTIMISED)
    target_compile_options(${name}_tests PRIVATE -O0)
  endif()
  list(TRANSFORM arg_USES PREPEND warren_)
  target_link_libraries(${name}_tests PRIVATE ${arg_USES} ${arg_LINKS} GTest::gmock_main)
  add_test(NAME ${name} COMMAND ${name}_tests --gtest_brief=1)
  if(NOT arg_LABEL)
    set(arg_LABEL unit)
  endif()
  set_tests_properties(${name} PROPERTIES LABELS ${arg_LABEL} TIMEOUT 600)
endfunction()

function(warren_add_folders)
  file(GLOB lists CONFIGURE_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/*/CMakeLists.txt)
  foreach(list IN LISTS lists)
    cmake_path(GET list PARENT_PATH folder)
    add_subdirectory(${folder})
  endforeach()
endfunction()

# Makes the targets of all folders that have been added wait for check_layers.cmake.
function(warren_enforce_layers)
  get_directory_property(paths SUBDIRECTORIES)
  add_custom_target(check_layers DEPENDS layers.checked)
  set(table "")
  foreach(path IN LISTS paths)
    cmake_path(GET path FILENAME folder)
    get_directory_property(targets DIRECTORY ${path} BUILDSYSTEM_TARGETS)
    list(GET targets 0 target)
    add_dependencies(${target} check_layers)
    get_target_property(uses ${target} LINK_LIBRARIES)
    list(FILTER uses INCLUDE REGEX "^warren_")
    list(TRANSFORM uses REPLACE "^warren_" "")
    string(APPEND table "list(APPEND folders ${folder})\nset(uses_${folder} ${uses})\n")
  endforeach()
  set(table_file ${CMAKE_CURRENT_BINARY_DIR}/uses.cmake)
  file(CONFIGURE OUTPUT ${table_file} CONTENT "${table}")

  file(GLOB_RECURSE files CONFIGURE_DEPENDS *.h *.cpp)
  set(script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/check_layers.cmake)
  add_custom_command(
    OUTPUT layers.checked
    COMMAND ${CMAKE_COMMAND} -DSOURCE=${CMAKE_CURRENT_SOURCE_DIR} -DUSES=${table_file} -P ${script}
    COMMAND ${CMAKE_COMMAND} -E touch layers.checked
    DEPENDS ${files} ${table_file} ${script}
    COMMENT "Checking the includes between folders"
    VERBATIM)
endfunction()
