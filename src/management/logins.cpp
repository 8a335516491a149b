#include "management/logins.h"

#include "base/base64.h"
#include "runtime/entropy.h"

namespace warren::management {
namespace {

// The time that a lookup takes then says nothing about any token.
std::string digest_of_token(std::string_view token) {
  return definitions::hash_password(token, 0).bytes;
}

}  // namespace

std::string Logins::begin(const definitions::UserRecord& user, Instant now, Duration lifetime) {
  std::erase_if(by_digest_, [&](const auto& entry) { return entry.second.expires_at <= now; });
  std::multimap<Instant, std::string_view> own;
  for (const auto& [digest, login] : by_digest_) {
    if (login.user == user.name) own.emplace(login.expires_at, digest);
  }
  if (own.size() >= per_user_max) by_digest_.erase(std::string(own.begin()->second));

  constexpr std::size_t token_bytes = 33;
  std::string token = base64_of(runtime::secure_random_bytes(token_bytes));
  by_digest_[digest_of_token(token)] = {user.name, user.password, now + lifetime};
  return token;
}

void Logins::end(std::string_view token) {
  by_digest_.erase(digest_of_token(token));
}

const definitions::UserRecord* Logins::user_of(std::string_view token,
                                               const definitions::Catalog& catalog,
                                               Instant now) const {
  const auto found = by_digest_.find(digest_of_token(token));
  if (found == by_digest_.end() || found->second.expires_at <= now) return nullptr;
  const definitions::UserRecord* user = catalog.user(found->second.user);
  return user != nullptr && user->password == found->second.password ? user : nullptr;
}

}  // namespace warren::management
