#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

// Every file starts with a magic, a format version and a checksum of both. That holds in every
// version, so a file from a newer Warren can be told from a damaged one.
namespace warren::io {

struct FileFormat {
  std::string_view magic;  // Of 8 bytes.
  std::uint32_t version = 0;
};

inline constexpr std::size_t word_bytes = 4;
inline constexpr std::size_t preamble_bytes = 16;

// Little-endian.
void append_word(std::string& out, std::uint32_t word);
std::uint32_t word_at(std::string_view bytes, std::size_t position);

std::string preamble_of(const FileFormat& format);
// Fails if `file` starts with an intact preamble, of any magic, whose version is above `known`.
Status check_version(std::string_view file, std::uint32_t known, std::string_view path);

}  // namespace warren::io
