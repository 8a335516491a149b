#include "definitions/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <fmt/core.h>
#include <pcre2.h>

#include <algorithm>
#include <array>

namespace warren::definitions {

namespace {

// PCRE2 counts steps anew from each starting position.
constexpr std::size_t match_steps_max = 50'000;
constexpr std::size_t search_steps_max = 500'000;
constexpr std::uint32_t match_heap_kib_max = 1024;

// PCRE2's working memory, which all of a thread's patterns share.
struct MatchSpace {
  MatchSpace() { pcre2_set_heap_limit(limits, match_heap_kib_max); }
  MatchSpace(const MatchSpace&) = delete;
  MatchSpace& operator=(const MatchSpace&) = delete;
  ~MatchSpace() {
    pcre2_match_data_free(data);
    pcre2_match_context_free(limits);
  }

  pcre2_match_data* data = pcre2_match_data_create(1, nullptr);
  pcre2_match_context* limits = pcre2_match_context_create(nullptr);
};

PCRE2_SPTR units_of(std::string_view text) {
  return reinterpret_cast<PCRE2_SPTR>(text.empty() ? "" : text.data());
}

}  // namespace

Result<Pattern> Pattern::compile(std::string_view source) {
  int error = 0;
  PCRE2_SIZE offset = 0;
  pcre2_code* code = pcre2_compile(units_of(source), source.size(), 0, &error, &offset, nullptr);
  if (code != nullptr) return Pattern(code);

  std::array<char, 256> reason{};
  pcre2_get_error_message(error, reinterpret_cast<PCRE2_UCHAR*>(reason.data()), reason.size());
  return Error{fmt::format("'{}' is not a valid regular expression: {} at offset {}", source,
                           reason.data(), offset)};
}

bool Pattern::found_in(std::string_view text) const {
  thread_local const MatchSpace space;
  std::uint32_t options = 0;
  pcre2_pattern_info(code_.get(), PCRE2_INFO_ALLOPTIONS, &options);
  const std::size_t positions = (options & PCRE2_ANCHORED) != 0 ? 1 : text.size() + 1;
  pcre2_set_match_limit(space.limits, std::min(match_steps_max, search_steps_max / positions));
  return pcre2_match(code_.get(), units_of(text), text.size(), 0, 0, space.data, space.limits) >= 0;
}

void Pattern::Free::operator()(pcre2_real_code_8* code) const {
  pcre2_code_free(code);
}

}  // namespace warren::definitions
