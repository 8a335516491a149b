#pragma once

namespace warren {

[[noreturn]] void invariant_broken(const char* condition, const char* file, int line);

}  // namespace warren

// Stops the process when an invariant is broken, in release builds too. No input may reach one.
#define WARREN_CHECK(condition)                      \
  (__builtin_expect(static_cast<bool>(condition), 1) \
       ? void()                                      \
       : ::warren::invariant_broken(#condition, __FILE_NAME__, __LINE__))
