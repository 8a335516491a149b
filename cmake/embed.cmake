# cmake -DFILES=name=path;... -DOUTPUT=file.cpp -P embed.cmake
# Writes the definition of management::console_files().
set(rows "")
foreach(file IN LISTS FILES)
  string(REGEX MATCH "^([^=]+)=(.+)$" file "${file}")
  set(name "${CMAKE_MATCH_1}")
  set(path "${CMAKE_MATCH_2}")
  file(SHA256 "${path}" digest)
  file(READ "${path}" bytes HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
  string(APPEND rows "    {\"${name}\", R\"(\"${digest}\")\", \"${bytes}\"sv},\n")
endforeach()

file(WRITE "${OUTPUT}" "#include \"management/console_files.h\"
using namespace std::string_view_literals;
std::span<const warren::management::ConsoleFile> warren::management::console_files() {
  static constexpr ConsoleFile files[] = {\n${rows}  };
  return files;
}
")
