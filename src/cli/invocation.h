#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "admin/request.h"

namespace warren::cli {

enum class Format : std::uint8_t { table, json, csv };

struct Style {
  Format format = Format::table;
  bool remarks = true;  // Banners and other lines that are not the result.
  bool headers = true;
};

// What a command line asks for.
struct Invocation {
  enum class Wish : std::uint8_t { run, help, version };

  Wish wish = Wish::run;
  const admin::Command* command = nullptr;  // Null only for the version or the general help.
  admin::Request request;                   // Its node is as typed, or empty.
  bool timeout_given = false;
  bool long_names = false;
  std::optional<std::string> cookie;
  Style style;
};

// Options may come anywhere before a `--`.
Result<Invocation, admin::Refusal> parse_invocation(const std::vector<std::string>& words);

}  // namespace warren::cli
