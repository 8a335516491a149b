#pragma once

#include <sstream>
#include <string>
#include <vector>

#include "perf/options.h"

namespace warren::perf {

inline Result<Options> options_from(const std::string& line) {
  std::istringstream stream("perf " + line);
  std::vector<std::string> words;
  for (std::string word; stream >> word;) words.push_back(word);
  std::vector<const char*> argv;
  argv.reserve(words.size());
  for (const std::string& word : words) argv.push_back(word.c_str());
  const auto options = parse_options(static_cast<int>(argv.size()), argv.data());
  WARREN_TRY(options);
  return options->value();
}

}  // namespace warren::perf
