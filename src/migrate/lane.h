#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "migrate/options.h"
#include "migrate/transfer.h"

namespace warren::migrate {

// A connection to each broker, which takes on one queue after another.
class Lane {
 public:
  struct Terms {
    const Options& options;
    TransferTerms transfer;
    bool only_counts = false;
  };

  // Why a job ended early. An obstacle to its queue alone is in the job.
  struct Setback {
    enum class Reach : std::uint8_t { vhost, run };
    Reach reach;
    std::string reason;
  };

  Lane(client::Poller& poller, const Terms& terms, std::size_t index);

  Jobs::value_type* job() const { return job_; }
  void begin(Jobs::value_type& job, Instant now);
  // Call it after each round of input, and a few times a second.
  std::optional<Setback> advance(Instant now);
  void wind_down();
  void close();
  bool is_closing() const;
  // How many messages the target has confirmed since the last call.
  std::uint64_t take_moved() { return std::exchange(moved_, 0); }
  bool is_blocked() const { return target_.blocked(); }

 private:
  bool connect(Link& link, client::Uri& uri, Instant now);
  std::optional<Setback> work(Instant now);
  std::optional<Setback> on_failure(Link& link);
  void give_up();

  const Terms& terms_;
  std::vector<client::Uri> source_uri_;  // Just one, with the connection's vhost.
  std::vector<client::Uri> target_uri_;
  Link source_;
  Link target_;
  Jobs::value_type* job_ = nullptr;
  Instant begun_at_;
  std::uint64_t job_moved_ = 0;  // As last seen.
  std::uint64_t moved_ = 0;
  std::optional<Transfer> transfer_;
};

}  // namespace warren::migrate
