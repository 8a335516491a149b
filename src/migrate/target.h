#pragma once

#include <cstdint>
#include <set>
#include <string>

#include "migrate/source.h"

namespace warren::migrate {

// Warren, as its HTTP API shows it. It is Warren that says what it would honour.
class Target {
 public:
  explicit Target(const Options& options)
      : options_(options), api_(options.target.api, Api::Role::target, options.patience) {}

  // Changes nothing at the target. Takes the entries that it would refuse out of the source's
  // definitions, and tells each job of its limits and obstacles.
  Status preview(Source& source, Findings& refused, Findings& notes);
  std::uint64_t message_bytes_max() const { return message_bytes_max_; }

  // Whether it has a connection whose name holds `mark`.
  Result<bool> has_connection(const std::string& user, const std::string& mark) const;
  Status import(const json::value& definitions) const;
  // Reads how many bytes the queues with a max-length-bytes hold.
  Status measure(Jobs& jobs) const;

  // Lets the user write to the vhosts in which it has no permission, and takes that back. What a
  // run that was killed had lent is taken back too.
  Status lend_permissions(const Jobs& jobs);
  Status take_back_permissions() const;

 private:
  void keep_own_user(json::value& definitions, Findings& notes) const;
  void read_vhosts(const json::array& rows, Jobs& jobs);
  std::string permission_path(const std::string& vhost) const;

  const Options& options_;
  Api api_;
  std::uint64_t message_bytes_max_ = 0;
  std::set<std::string> closed_vhosts_;  // The user has no permission in them.
};

}  // namespace warren::migrate
