#include "management/stats.h"

#include <fmt/core.h>

#include <array>
#include <chrono>

#include "config/text.h"
#include "shard/shard.h"

namespace warren::management {
namespace {

using metering::Series;
using metering::Traffic;
using metering::Window;

Checked<Window> window_of(const Call& call, std::string_view kind, std::size_t count_max) {
  constexpr std::uint64_t seconds_max = 30 * 24 * 3600;
  const auto bad = [kind](std::string_view why) {
    return Problem{400, "invalid_range_parameters",
                   fmt::format("{0}_age and {0}_incr: {1}", kind, why)};
  };
  const auto age_text = call.option(fmt::format("{}_age", kind));
  const auto step_text = call.option(fmt::format("{}_incr", kind));
  if (!age_text || !step_text) return Window{};
  const auto age_seconds = config::parse_number(*age_text, 1, seconds_max);
  if (!age_seconds) return bad(age_seconds.error().message);
  const auto step_seconds = config::parse_number(*step_text, 1, seconds_max);
  if (!step_seconds) return bad(step_seconds.error().message);
  const std::uint64_t count = *age_seconds / *step_seconds + 1;
  if (count > count_max) {
    return bad(fmt::format("that makes {} samples, and the most here is {}", count, count_max));
  }
  const WallMillis now = std::chrono::system_clock::now().time_since_epoch() / 1ms;
  const auto step_ms = static_cast<std::uint32_t>(*step_seconds * 1000);
  return Window{now - now % step_ms, step_ms, static_cast<std::uint16_t>(count)};
}

json::object details_of(const Series& series, Window window) {
  json::object details{{"rate", series.rate()}};
  if (window.count == 0) return details;
  const auto sample = [&](std::size_t at) {
    return at < series.samples.size() ? series.samples[at] : 0;
  };
  json::array samples;
  double sum = 0;
  for (std::size_t at = 0; at < window.count; ++at) {
    samples.emplace_back(json::object{{"sample", sample(at)}, {"timestamp", window.time_of(at)}});
    sum += static_cast<double>(sample(at));
  }
  const std::size_t last = window.count - 1;
  const auto change = static_cast<double>(static_cast<std::int64_t>(sample(0) - sample(last)));
  details["samples"] = std::move(samples);
  details["avg_rate"] =
      last == 0 ? 0.0 : change * 1000 / static_cast<double>(last * window.step_ms);
  details["avg"] = sum / window.count;
  return details;
}

}  // namespace

Checked<metering::Windows> windows_of(const Call& call, bool is_list) {
  metering::Windows windows;
  for (const auto& [kind, window] :
       {std::pair("msg_rates", &windows.traffic), std::pair("lengths", &windows.lengths),
        std::pair("data_rates", &windows.octets)}) {
    const auto parsed = window_of(call, kind, is_list ? samples_in_lists_max : samples_max);
    if (!parsed) return parsed.error();
    *window = *parsed;
  }
  return windows;
}

std::string_view name_of(Traffic key) {
  static constexpr std::array<std::string_view, raw(Traffic::end)> names = {
      "publish",        "deliver", "deliver_no_ack", "get",     "get_no_ack",
      "get_empty",      "ack",     "redeliver",      "confirm", "return_unroutable",
      "drop_unroutable"};
  return names.at(raw(key));
}

void add_series(json::object& to, std::string_view name, const Series& series, Window window) {
  to[name] = series.value;
  to[std::string(name) + "_details"] = details_of(series, window);
}

json::object message_stats(const metering::Reading<Traffic>& traffic, Window window,
                           bool is_of_queue) {
  json::object stats;
  for (Traffic key{}; key < (is_of_queue ? Traffic::confirm : Traffic::end); key = successor(key)) {
    add_series(stats, name_of(key), traffic[key], window);
  }
  add_series(stats, "deliver_get", metering::handed_out(traffic), window);
  return stats;
}

void add_lengths(json::object& to, const metering::Reading<metering::Length>& lengths,
                 Window window) {
  add_series(to, "messages", metering::depth_of(lengths), window);
  add_series(to, "messages_ready", lengths[metering::Length::ready], window);
  add_series(to, "messages_unacknowledged", lengths[metering::Length::unacked], window);
}

void add_octets(json::object& to, const metering::Reading<metering::Octets>& octets,
                Window window) {
  add_series(to, "recv_oct", octets[metering::Octets::received], window);
  add_series(to, "send_oct", octets[metering::Octets::sent], window);
}

void add_churn(json::object& to, const metering::Reading<metering::Churn>& churn, Window window) {
  static constexpr std::array<std::string_view, raw(metering::Churn::end)> names = {
      "connection_created", "connection_closed", "channel_created", "channel_closed",
      "queue_declared",     "queue_created",     "queue_deleted"};
  for (metering::Churn key{}; key < metering::Churn::end; key = successor(key)) {
    add_series(to, names.at(raw(key)), churn[key], window);
  }
}

NodeNames::NodeNames(const replication::ClusterView& view) {
  for (const controller::Member& member : view.members()) names_[member.id] = member.name;
}

std::string NodeNames::operator[](NodeId node) const {
  const auto found = names_.find(node);
  return found == names_.end() ? "unknown" : found->second;
}

std::vector<std::string> NodeNames::of(const std::set<NodeId>& nodes) const {
  std::vector<std::string> names;
  names.reserve(nodes.size());
  for (const NodeId node : nodes) names.push_back((*this)[node]);
  return names;
}

oversight::Inquiries& inquiries_of(const Call& call) {
  return call.broker().shard.inquiries();
}

void survey(const CallPointer& call, const oversight::Question& question,
            const metering::Windows& windows, std::function<void(const Survey&)> then) {
  inquiries_of(*call).ask_shards(
      question, std::nullopt, survey_patience,
      [call, windows, render = std::move(then)](oversight::Replies replies) {
        Survey said{std::move(replies), NodeNames(call->broker().view), windows};
        call->host.off_shard([render, whole = std::move(said)] { render(whole); });
      });
}

void answer_text(Call& call, std::string json_text, const std::vector<std::string>& silent_nodes) {
  io::HttpResponse response = json_response(std::move(json_text));
  if (!silent_nodes.empty()) {
    response.headers.emplace_back("Warren-Silent-Nodes", config::joined(silent_nodes, ", "));
  }
  call.answer(std::move(response));
}

void answer_rows(Call& call, json::array rows, const std::vector<std::string>& silent_nodes) {
  const auto list = call.listing.apply(std::move(rows));
  if (!list) return call.refuse(list.error());
  answer_text(call, json::serialize(*list), silent_nodes);
}

void answer_object(Call& call, json::value object, const std::vector<std::string>& silent_nodes) {
  answer_text(call, json::serialize(call.listing.trimmed(std::move(object))), silent_nodes);
}

}  // namespace warren::management
