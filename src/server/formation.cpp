#include "server/formation.h"

#include <fmt/core.h>

#include <set>

#include "admin/peers.h"
#include "config/text.h"
#include "runtime/addresses.h"

namespace warren::server {
namespace {

constexpr Duration formation_pause = 200ms;
constexpr std::size_t discovered_addresses_max = 128;

}  // namespace

Formation::Formation(const config::Environment& environment, const config::Settings& settings,
                     std::function<void()> wake)
    : environment_(environment),
      settings_(settings),
      thread_([this, wake = std::move(wake)] { run(wake); }) {}

Formation::~Formation() {
  {
    const std::lock_guard lock(mutex_);
    is_cancelled_ = true;
  }
  cancelled_.notify_one();
  thread_.join();
}

std::optional<Formation::Outcome> Formation::outcome() {
  const std::lock_guard lock(mutex_);
  return latest_ ? std::optional(*latest_) : std::nullopt;
}

std::string Formation::obstacle() {
  const std::lock_guard lock(mutex_);
  return latest_ ? "it has found its cluster" : latest_.error().message;
}

void Formation::run(const std::function<void()>& wake) {
  const config::Formation& wanted = settings_.formation;
  const Instant patient_until =
      std::chrono::steady_clock::now() +
      wanted.retry_limit * std::chrono::milliseconds(wanted.retry_interval_ms);
  for (;;) {
    Result<Outcome> attempted = attempt(std::chrono::steady_clock::now() < patient_until);
    std::unique_lock lock(mutex_);
    latest_ = std::move(attempted);
    if (latest_) return wake();
    if (cancelled_.wait_for(lock, formation_pause, [this] { return is_cancelled_; })) return;
  }
}

Result<std::vector<config::NodeName>> Formation::discover() const {
  const config::Formation& wanted = settings_.formation;
  std::vector<config::NodeName> nodes;
  if (!wanted.uses_dns()) {
    for (const std::string& text : wanted.nodes) {
      auto node = config::parse_node_name(text, environment_);
      WARREN_TRY(node);
      nodes.push_back(std::move(*node));
    }
    return nodes;
  }
  const auto addresses = runtime::addresses_of(wanted.dns_hostname);
  WARREN_TRY(addresses);
  if (addresses->size() > discovered_addresses_max) {
    return Error{fmt::format("{} has more than {} addresses", wanted.dns_hostname,
                             discovered_addresses_max)};
  }
  for (const std::string& address : *addresses) {
    nodes.push_back({address, address, settings_.peer_listener.port});
  }
  return nodes;
}

Result<Formation::Outcome> Formation::attempt(bool waits_for_absent) {
  const auto nodes = discover();
  WARREN_TRY(nodes);
  const std::string& own_name = settings_.node.full;
  std::set<std::string> blank;
  std::set<std::string> founders;
  std::vector<std::string> silences;
  std::optional<Error> refusal;
  for (const auto& prospect : admin::ask_prospects(environment_, *nodes)) {
    if (!prospect) {
      if (waits_for_absent || !prospect.error().unreachable)
        silences.push_back(prospect.error().message);
    } else if (prospect->is_blank) {
      blank.insert(prospect->node.full);
      if (prospect->is_disc) founders.insert(prospect->node.full);
    } else {
      auto invitation = admin::ask_to_join(environment_, settings_, prospect->node,
                                           settings_.formation.node_type);
      if (invitation) return Outcome{std::move(*invitation)};
      refusal = Error{fmt::format("it is waiting to join {}: {}", prospect->node.full,
                                  invitation.error().message)};
    }
  }
  has_seen_cluster_ = refusal.has_value();
  if (refusal) return *refusal;
  if (blank.size() < settings_.formation.size_least && silences.empty()) {
    silences.push_back(
        fmt::format("{} of {} have answered", blank.size(), settings_.formation.size_least));
  }
  if (!silences.empty()) {
    return Error{fmt::format(
        "it is waiting for its configured peers, in case one has a cluster ({}). If none "
        "has, force_boot founds one on this node",
        config::joined(silences, "; "))};
  }
  if (founders.empty()) return Error{"none of its configured peers is a disc node"};
  if (*founders.begin() == own_name) return Outcome{};
  return Error{fmt::format("it is waiting for {} to found the cluster", *founders.begin())};
}

}  // namespace warren::server
