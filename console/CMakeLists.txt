# The console's files, as a library that the management layer serves from memory.
set(files
    third-party/chart.js=/usr/share/javascript/chart.js/chart.min.js
    third-party/chart-licence.txt=/usr/share/doc/libjs-chart.js/copyright
    third-party/inter.ttf=/usr/share/fonts/truetype/inter-vf/Inter-roman.var.ttf
    third-party/inter-licence.txt=/usr/share/doc/fonts-inter-variable/copyright)
file(GLOB_RECURSE own CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.html *.css *.js *.svg)
foreach(name IN LISTS own)
  list(APPEND files ${name}=${CMAKE_CURRENT_SOURCE_DIR}/${name})
endforeach()
list(TRANSFORM files REPLACE "^[^=]+=(.+)$" "\\1" OUTPUT_VARIABLE paths)

set(script ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(
  OUTPUT console_files.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${files}" -DOUTPUT=console_files.cpp -P ${script}
  DEPENDS ${paths} ${script}
  VERBATIM)
add_library(warren_console STATIC console_files.cpp)
target_include_directories(warren_console PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(warren_console PRIVATE -Wno-overlength-strings)
# The source is generated, so there is nothing in it for clang-tidy or an editor.
set_target_properties(warren_console PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)
