#pragma once

#include <memory>
#include <string_view>

#include "base/result.h"

struct pcre2_real_code_8;

namespace warren::definitions {

// A Perl-style regular expression over bytes, as in RabbitMQ's policies and permissions.
class Pattern {
 public:
  static Result<Pattern> compile(std::string_view source);

  // Whether it matches anywhere in `text`. A search that hits the limit on its work does not.
  bool found_in(std::string_view text) const;

 private:
  struct Free {
    void operator()(pcre2_real_code_8* code) const;
  };
  explicit Pattern(pcre2_real_code_8* code) : code_(code) {}

  std::unique_ptr<pcre2_real_code_8, Free> code_;
};

}  // namespace warren::definitions
