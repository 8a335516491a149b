#include "server/node.h"

#include <algorithm>

#include "base/log.h"
#include "config/cookie.h"
#include "config/text.h"

namespace warren::server {
namespace {

using admin::Failure;
using admin::Op;
using admin::Phase;
using admin::Refusal;

// A wait that is shorter than this is not worth a word.
constexpr Duration explanation_interval = 2s;

Instant time_now() {
  return std::chrono::steady_clock::now();
}

admin::Reply reply_of(const Status& status) {
  return status ? admin::success() : Refusal{Failure::unavailable, status.error().message};
}

std::string explanation_of(Phase phase, const controller::ClusterStatus& cluster) {
  if (phase == Phase::serving) return "";
  if (phase == Phase::stopped) return "the broker is stopped; start_app starts it";
  if (cluster.has_majority) return "it is catching up with the cluster";
  if (cluster.waiting_for.empty()) return "it is waiting for the cluster to elect a leader";
  return fmt::format("it is waiting for {}; it serves again once most voters are up and in reach",
                     config::joined(cluster.waiting_for, ", "));
}

std::string describe_listeners(const config::Settings& settings) {
  std::vector<std::string> addresses;
  for (const auto& [name, address] : settings.amqp_listeners) {
    addresses.push_back(address.host.empty() ? fmt::format("port {}", address.port)
                                             : fmt::format("{}:{}", address.host, address.port));
  }
  return addresses.empty() ? "no port" : config::joined(addresses, ", ");
}

}  // namespace

Node::Node(config::Environment environment, config::Settings settings,
           std::function<void(const std::string&)> on_booted)
    : environment_(std::move(environment)),
      settings_(std::move(settings)),
      on_booted_(std::move(on_booted)) {}

Status Node::run() {
  WARREN_TRY(open());
  WARREN_TRY(start_app());
  while (!ending_) {
    inbox_.run_tasks(std::min({expire_calls(), explain_at_, time_now() + 1h}));
    follow_app();
    if (time_now() >= explain_at_) explain_wait();
  }
  const Status stopped = stop_app();
  // Whoever hears that the node has stopped may start it again at once.
  folder_.reset();
  run_entry_.reset();
  for (const CallPointer& call : stoppers_) call->answer(reply_of(stopped));
  peer_port_.reset();
  return *ending_ ? stopped : *ending_;
}

void Node::request_stop() {
  inbox_.post([this] { ending_ = ending_.value_or(Status{}); });
}

Status Node::open() {
  if (config::is_announced(environment_, settings_.node)) {
    return Error{fmt::format("a node named {} is running already", settings_.node.full)};
  }
  const auto cookie = config::read_or_make_cookie(environment_);
  if (!cookie) return cookie.error();
  auto folder = NodeFolder::open(settings_.data_folder);
  if (!folder) return folder.error();
  folder_ = std::move(*folder);

  const runtime::ListenAddress& address = settings_.peer_listener;
  auto port = runtime::PeerPort::open(
      {address, *cookie, [this](std::string text, runtime::AdminReply reply) {
         inbox_.post(
             [this, text = std::move(text), reply = std::move(reply)] { on_request(text, reply); });
       }});
  if (!port) return port.error();
  peer_port_ = std::move(*port);

  auto entry =
      config::RunEntry::create(environment_, settings_.node,
                               {address.host.empty() ? "127.0.0.1" : address.host, address.port});
  if (entry) {
    run_entry_.emplace(std::move(*entry));
  } else {
    log::warning("{}; meanwhile, call this node {}:{}", entry.error().message, settings_.node.full,
                 address.port);
  }
  return {};
}

Status Node::start_app() {
  if (app_) return {};
  auto app = App::start(settings_, folder_->files(), *peer_port_, [this] { inbox_.post([] {}); });
  if (!app) return app.error();
  app_ = std::move(*app);
  explain_at_ = time_now() + explanation_interval;
  last_explanation_.clear();
  return {};
}

Status Node::stop_app() {
  if (!app_) return {};
  const std::unique_ptr<App> app = std::move(app_);
  explain_at_ = never;
  handed_over_.clear();
  messages_at_stop_.reset();
  answer_waiters(Refusal{Failure::unavailable, "the broker was stopped before it served"});
  log::info("stopping the broker");
  const auto messages = app->stop();
  if (!messages) return messages.error();
  if (app->phase() != Phase::starting) messages_at_stop_ = *messages;
  log::info("the broker has stopped");
  return {};
}

void Node::follow_app() {
  if (!app_ || ending_) return;
  const Phase before = app_->phase();
  if (const Status refreshed = app_->refresh(); !refreshed) {
    answer_waiters(reply_of(refreshed));
    app_.reset();
    explain_at_ = never;
    handed_over_.clear();
    messages_at_stop_.reset();
    if (started_by_command_ && before == Phase::starting) {
      log::error("start_app failed: {}", refreshed.error().message);
    } else {
      ending_ = refreshed;
    }
    return;
  }
  if (app_->phase() == Phase::serving) answer_waiters(admin::success());
  if (app_->phase() == before) return;
  if (app_->phase() == Phase::paused) return explain_wait();

  explain_at_ = never;
  last_explanation_.clear();
  const std::string news =
      fmt::format("{} serves AMQP on {}", settings_.node.full, describe_listeners(settings_));
  log::info("{}", news);
  if (const auto tell = std::exchange(on_booted_, nullptr)) tell(news);
}

void Node::explain_wait() {
  const std::string explanation = not_serving().message;
  explain_at_ = time_now() + explanation_interval;
  if (explanation == std::exchange(last_explanation_, explanation)) return;
  log::warning("{}", explanation);
  if (const auto tell = std::exchange(on_booted_, nullptr)) tell(explanation);
}

// Returns when the next call expires.
Instant Node::expire_calls() {
  const Instant now = time_now();
  Instant next = never;
  std::erase_if(waiters_, [&](const Waiter& waiter) {
    if (waiter.deadline > now) {
      next = std::min(next, waiter.deadline);
      return false;
    }
    waiter.call->answer(Refusal{Failure::timed_out, not_serving().message});
    return true;
  });
  std::erase_if(handed_over_, [&](const HandedOver& handed) {
    if (handed.call.expired()) return true;
    if (handed.deadline > now) {
      next = std::min(next, handed.deadline);
      return false;
    }
    if (const CallPointer call = handed.call.lock()) app_->expire(call);
    return true;
  });
  return next;
}

void Node::on_request(const std::string& text, runtime::AdminReply reply) {
  auto request = admin::decode_request(text);
  if (!request) return reply(admin::encode_reply(request.error()));
  const auto call = std::make_shared<admin::Call>(std::move(*request), std::move(reply));
  if (call->request.node == settings_.node.full) return handle(call);
  call->answer(Refusal{Failure::unavailable,
                       fmt::format("cannot reach node {}: the node on that port is {}",
                                   call->request.node, settings_.node.full),
                       true});
}

void Node::handle(const CallPointer& call) {
  const Instant deadline = time_now() + call->request.timeout;
  switch (call->request.op) {
    case Op::ping:
      return call->answer(admin::success("Ping succeeded"));
    case Op::status:
      return call->answer(admin::status_reply(settings_, report()));
    case Op::cluster_status:
      return call->answer(admin::cluster_status_reply(settings_, report()));
    case Op::start_app:
      started_by_command_ |= !app_;
      if (const Status started = start_app(); !started) return call->answer(reply_of(started));
      return waiters_.push_back({deadline, call});
    case Op::await_startup:
      if (!app_) return call->answer(not_serving());
      return waiters_.push_back({deadline, call});
    case Op::stop_app:
      return call->answer(reply_of(stop_app()));
    case Op::stop:
    case Op::shutdown:
      request_stop();
      return stoppers_.push_back(call);
    case Op::join_cluster:
      return call->answer(join_cluster(call->request));
    default:
      if (!app_ || app_->phase() != Phase::serving) {
        Refusal refusal = not_serving();
        if (!app_ && call->request.op != Op::admit_node) refusal.failure = Failure::usage;
        return call->answer(refusal);
      }
      handed_over_.push_back({deadline, call});
      return app_->carry_out(call);
  }
}

admin::Reply Node::join_cluster(const admin::Request& request) {
  if (app_) return Refusal{Failure::usage, "the broker must be stopped first; stop_app stops it"};
  const auto member = config::parse_node_name(request["member"], environment_);
  if (!member) return Refusal{Failure::bad_data, member.error().message};
  if (member->full == settings_.node.full) {
    return Refusal{Failure::conflict, "a node cannot join itself"};
  }
  const auto members = controller::Controller::stored_members(folder_->files());
  if (!members) return reply_of(members.error());
  std::vector<std::string> others;
  for (const controller::Member& known : *members) {
    if (known.name == member->full) {
      return admin::success("The node is already a member of this cluster");
    }
    if (known.name != settings_.node.full) others.push_back(known.name);
  }
  if (!others.empty()) {
    return Refusal{Failure::conflict,
                   fmt::format("{} belongs to another cluster, with {}", settings_.node.full,
                               config::joined(others, ", "))};
  }
  if (!messages_at_stop_) {
    return Refusal{Failure::conflict,
                   "the node may hold messages; run start_app and stop_app first"};
  }
  if (*messages_at_stop_ > 0) {
    return Refusal{Failure::conflict,
                   fmt::format("{} holds {} messages, which joining would leave behind; run "
                               "start_app, and consume or purge them first",
                               settings_.node.full, *messages_at_stop_)};
  }

  const auto invitation = admin::ask_to_join(environment_, settings_, *member);
  if (!invitation) return invitation.error();
  const auto aside = folder_->start_over(*invitation);
  if (!aside) {
    ending_ = aside.error();  // Only a new boot can tell which files are the current ones.
    return reply_of(aside.error());
  }
  const std::string news = fmt::format(
      "Joined the cluster of {}. This node's earlier data is kept in {}", member->full, *aside);
  log::info("{}", news);
  return admin::success(news);
}

void Node::answer_waiters(const admin::Reply& reply) {
  for (const Waiter& waiter : std::exchange(waiters_, {})) waiter.call->answer(reply);
}

admin::NodeReport Node::report() {
  admin::NodeReport report{.phase = app_ ? app_->phase() : Phase::stopped,
                           .uptime = time_now() - born_};
  if (app_) {
    auto cluster = app_->cluster_status();
    if (!cluster) {
      report.explanation = "its controller does not answer";
      return report;
    }
    report.cluster = std::move(*cluster);
  } else if (auto members = controller::Controller::stored_members(folder_->files())) {
    report.cluster.members = std::move(*members);
  }
  report.explanation = explanation_of(report.phase, report.cluster);
  return report;
}

Refusal Node::not_serving() {
  return {Failure::unavailable,
          fmt::format("{} is not serving: {}", settings_.node.full, report().explanation)};
}

}  // namespace warren::server
