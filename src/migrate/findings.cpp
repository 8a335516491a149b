#include "migrate/findings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdio>

#include "base/printable.h"

namespace warren::migrate {

void Findings::add(std::string reason, std::string subject) {
  std::vector<std::string>& subjects = subjects_[std::move(reason)];
  if (!subject.empty()) subjects.push_back(std::move(subject));
}

void Findings::print(std::string_view heading, bool in_full) const {
  constexpr std::size_t few = 5;
  if (empty()) return;
  fmt::print("{}\n", heading);
  for (const auto& [reason, subjects] : subjects_) {
    fmt::print("  - {}\n", printable(reason));
    const std::size_t shown = in_full ? subjects.size() : std::min(subjects.size(), few);
    for (std::size_t i = 0; i < shown; ++i) fmt::print("      {}\n", printable(subjects[i]));
    if (shown < subjects.size()) {
      fmt::print("      and {} more, which --verbose lists\n", subjects.size() - shown);
    }
  }
  fmt::print("\n");
  std::fflush(stdout);
}

std::string counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace warren::migrate
