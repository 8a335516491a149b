#include "perf/report.h"

#include <fmt/core.h>

#include <boost/json/object.hpp>
#include <boost/json/serialize.hpp>
#include <boost/json/value.hpp>
#include <cmath>
#include <utility>

namespace warren::perf {
namespace {

constexpr std::pair<const char*, double> quantiles[] = {
    {"p50", 0.5}, {"p90", 0.9}, {"p99", 0.99}, {"p99.9", 0.999}, {"max", 1.0}};

double in_seconds(Duration duration) {
  return std::chrono::duration<double>(duration).count();
}

std::uint64_t per_second(std::uint64_t count, Duration elapsed) {
  return elapsed > 0s ? std::llround(static_cast<double>(count) / in_seconds(elapsed)) : 0;
}

std::string grouped(std::uint64_t number) {
  std::string text = std::to_string(number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string duration_text(Duration duration) {
  if (duration < 1ms) return fmt::format("{} us", duration / 1us);
  if (duration < 1s) return fmt::format("{:.1f} ms", in_seconds(duration) * 1000);
  return fmt::format("{:.2f} s", in_seconds(duration));
}

// What the ledger could not check, and why. Empty if it checked everything.
std::string_view blind_spot(const Options& options) {
  if (options.publishers == 0 || options.consumers == 0) {
    return "loss, repeats and order are not checked: that takes publishers and consumers in one "
           "run";
  }
  if (!options.traceable()) {
    return "loss, repeats and order are not checked: that takes bodies of at least 16 bytes";
  }
  if (!options.confirms()) return "loss is not checked: without --confirm nothing was promised";
  return options.ordered() ? "" : "order is not checked: several consumers passed messages on";
}

struct Finding {
  const char* name;
  std::optional<std::uint64_t> count;  // Empty if not checked.
  bool fails;
};

std::vector<Finding> listed(const Findings& findings, const Options& options) {
  const auto known = [&](std::uint64_t count, bool checkable = true) {
    return options.traceable() && checkable ? std::optional(count) : std::nullopt;
  };
  return {{"lost", known(findings.lost, options.confirms()), true},
          {"repeated", known(findings.repeated), true},
          {"reordered", known(findings.reordered, options.ordered()), true},
          {"redelivered", known(findings.redelivered), false},
          {"undelivered", known(findings.undelivered), false},
          {"foreign", known(findings.foreign), false}};
}

void add_line(std::string& text, std::string_view label, std::string_view content) {
  text += fmt::format("{:<13}{}\n", label, content);
}

void add_rates(std::string& text, const Report& report, const Options& options) {
  const auto add = [&](std::string_view label, std::uint64_t Counts::*count) {
    add_line(
        text, label,
        fmt::format("{}/s, {} in all", grouped(per_second(report.measured.*count, report.elapsed)),
                    grouped(report.total.*count)));
  };
  if (options.publishers > 0) add("published", &Counts::published);
  if (options.publishers > 0 && options.confirms()) add("confirmed", &Counts::confirmed);
  if (report.total.nacked > 0) add("nacked", &Counts::nacked);
  if (options.consumers > 0) add("delivered", &Counts::delivered);
}

void add_check(std::string& text, const Report& report, const Options& options) {
  std::string counts;
  for (const Finding& finding : listed(report.findings, options)) {
    if (!finding.count || (*finding.count == 0 && !finding.fails)) continue;
    counts +=
        fmt::format("{}{} {}", counts.empty() ? "" : ", ", grouped(*finding.count), finding.name);
  }
  if (!counts.empty()) {
    add_line(text, "check",
             fmt::format("{}: {}", passed(report, options) ? "passed" : "FAILED", counts));
  }
  if (report.shortfall) add_line(text, "FAILED", *report.shortfall);
  if (!blind_spot(options).empty()) add_line(text, "note", blind_spot(options));
}

boost::json::object counts_json(const Counts& counts, const auto& convert) {
  return {{"published", convert(counts.published)},
          {"confirmed", convert(counts.confirmed)},
          {"nacked", convert(counts.nacked)},
          {"delivered", convert(counts.delivered)}};
}

boost::json::value latency_json(const Histogram& latency) {
  if (latency.count() == 0) return nullptr;
  boost::json::object json;
  for (const auto& [name, fraction] : quantiles) json[name] = latency.quantile(fraction) / 1us;
  return json;
}

boost::json::object check_json(const Report& report, const Options& options) {
  boost::json::object json{{"passed", passed(report, options)}};
  for (const Finding& finding : listed(report.findings, options)) {
    json[finding.name] = nullptr;
    if (finding.count) json[finding.name] = *finding.count;
  }
  if (report.shortfall) json["shortfall"] = *report.shortfall;
  if (!blind_spot(options).empty()) json["note"] = blind_spot(options);
  return json;
}

}  // namespace

bool passed(const Report& report, const Options& options) {
  for (const Finding& finding : listed(report.findings, options)) {
    if (finding.fails && finding.count > 0U) return false;
  }
  return !report.shortfall;
}

std::string report_text(const Report& report, const Options& options) {
  std::string text;
  add_line(text, "set-up", duration_text(report.set_up));
  if (options.publishers + options.consumers == 0) return text;
  add_line(text, "measured",
           fmt::format("{}, using {} of CPU here", duration_text(report.elapsed),
                       duration_text(report.own_cpu)));
  add_rates(text, report, options);
  if (report.latency.count() > 0) {
    std::string line;
    for (const auto& [name, fraction] : quantiles) {
      line += fmt::format("{}{} {}", line.empty() ? "" : ", ", name,
                          duration_text(report.latency.quantile(fraction)));
    }
    add_line(text, "latency", line);
  }
  if (options.confirms()) add_line(text, "confirm gap", duration_text(report.confirm_gap_max));
  if (report.reconnects > 0) add_line(text, "reconnects", grouped(report.reconnects));
  add_check(text, report, options);
  return text;
}

std::string report_json(const Report& report, const Options& options) {
  const auto rate = [&](std::uint64_t count) { return per_second(count, report.elapsed); };
  const auto same = [](std::uint64_t count) { return count; };
  boost::json::object json{{"set_up_us", report.set_up / 1us},
                           {"started_at_unix_us", report.started_at_unix / 1us},
                           {"elapsed_us", report.elapsed / 1us},
                           {"own_cpu_us", report.own_cpu / 1us},
                           {"per_second", counts_json(report.measured, rate)},
                           {"measured", counts_json(report.measured, same)},
                           {"total", counts_json(report.total, same)},
                           {"latency_us", latency_json(report.latency)},
                           {"confirm_gap_max_us", nullptr},
                           {"reconnects", report.reconnects},
                           {"check", check_json(report, options)}};
  if (options.confirms()) json["confirm_gap_max_us"] = report.confirm_gap_max / 1us;
  return boost::json::serialize(json) + '\n';
}

std::string live_text(Duration since_start, Duration interval, const Counts& counts,
                      const Histogram& latency, const Options& options) {
  std::string text = fmt::format("{:4} s", since_start / 1s);
  const auto add = [&](std::string_view label, std::uint64_t count) {
    text += fmt::format("  {} {:>10}/s", label, grouped(per_second(count, interval)));
  };
  if (options.publishers > 0) add("published", counts.published);
  if (options.publishers > 0 && options.confirms()) add("confirmed", counts.confirmed);
  if (counts.nacked > 0) add("nacked", counts.nacked);
  if (options.consumers > 0) add("delivered", counts.delivered);
  if (latency.count() > 0) {
    text += fmt::format("  p50 {}  p99 {}", duration_text(latency.quantile(0.5)),
                        duration_text(latency.quantile(0.99)));
  }
  return text;
}

}  // namespace warren::perf
