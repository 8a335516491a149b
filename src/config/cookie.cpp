#include "config/cookie.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "config/files.h"
#include "config/text.h"
#include "runtime/entropy.h"

namespace warren::config {
namespace {

constexpr std::string_view cookie_variable = "RABBITMQ_ERLANG_COOKIE";

Status make_cookie(const std::string& path) {
  std::string cookie;
  for (const unsigned char byte : runtime::secure_random_bytes(32)) {
    cookie += fmt::format("{:02X}", byte);
  }
  std::string draft = path + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return system_error("cannot create the cookie " + path);
  // Unlike a rename, a link leaves alone a cookie that another node has made meanwhile.
  const bool made = ::write(file.get(), cookie.data(), cookie.size()) == std::ssize(cookie) &&
                    ::fchmod(file.get(), S_IRUSR) == 0 && ::fsync(file.get()) == 0 &&
                    (::link(draft.c_str(), path.c_str()) == 0 || errno == EEXIST);
  Status status = made ? Status{} : system_error("cannot create the cookie " + path);
  ::unlink(draft.c_str());
  return status;
}

}  // namespace

std::string cookie_source(const Environment& environment) {
  if (environment.find(cookie_variable)) return std::string(cookie_variable);
  std::string shared = environment.shared_home + "/.erlang.cookie";
  const auto home = environment.find("HOME");
  if (!home) return shared;
  std::string own = *home + "/.erlang.cookie";
  return !exists(own) && ::access(shared.c_str(), R_OK) == 0 ? shared : own;
}

Result<std::string> read_cookie(const Environment& environment) {
  if (auto cookie = environment.find(cookie_variable)) return *cookie;
  const std::string path = cookie_source(environment);
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  struct stat facts {};
  if (!file || ::fstat(file.get(), &facts) != 0) {
    return system_error("cannot read the cookie " + path);
  }
  if ((facts.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
    return Error{fmt::format("other users can access the cookie; run: chmod 400 {}", path)};
  }
  const auto text = read_small_file(file, path);
  if (!text) return text.error();
  const auto content = without_byte_order_mark(*text);
  if (!content) return Error{path + ": " + content.error().message};
  if (trimmed(*content).empty()) return Error{fmt::format("the cookie {} is empty", path)};
  return std::string(trimmed(*content));
}

Result<std::string> read_or_make_cookie(const Environment& environment) {
  const std::string path = cookie_source(environment);
  if (!environment.find(cookie_variable) && !exists(path)) WARREN_TRY(make_cookie(path));
  return read_cookie(environment);
}

}  // namespace warren::config
