#include "migrate/migrate.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>

#include "base/printable.h"
#include "client/poller.h"
#include "client/signals.h"
#include "migrate/crew.h"
#include "migrate/identity.h"
#include "migrate/review.h"

namespace warren::migrate {
namespace {

enum ExitCode : int { all_moved = 0, some_left = 1, could_not_finish = 2 };

void say(std::string_view line) {
  fmt::print("{}\n", line);
  std::fflush(stdout);
}

std::string contents_of(const json::value& definitions) {
  const auto count = [&](std::string_view list) { return list_in(definitions, list).size(); };
  return fmt::format("{}, {}, {} {}, {}, {} and {}", counted(count("vhosts"), "vhost"),
                     counted(count("users"), "user"), count("policies"),
                     count("policies") == 1 ? "policy" : "policies",
                     counted(count("exchanges"), "exchange"), counted(count("queues"), "queue"),
                     counted(count("bindings"), "binding"));
}

class Migration {
 public:
  explicit Migration(const Options& options)
      : options_(options),
        source_api_(options.source.api, Api::Role::source, options.patience),
        target_(options) {}

  Result<ExitCode> run() {
    WARREN_TRY(survey());
    const Findings stays = what_stays(source_.jobs, Moment::before);
    refused_.print("Warren refuses these definitions:", /*in_full=*/true);
    stays.print("These messages cannot move now:", options_.is_verbose);
    notes_.print("Take note:", options_.is_verbose);
    const bool is_barred = !refused_.empty() && !options_.skips_unsupported;
    if (options_.dry_run) {
      say_what_would_move();
      return is_barred || !stays.empty() ? some_left : all_moved;
    }
    if (is_barred) {
      say("Nothing was changed. Mend those definitions, or add --skip-unsupported.");
      return some_left;
    }
    if (options_.brings_definitions) {
      WARREN_TRY(target_.import(source_.definitions));
      say(fmt::format("Brought over {}.", contents_of(source_.definitions)));
    }
    return options_.moves_messages ? move_messages() : all_moved;
  }

 private:
  // Changes nothing on either side.
  Status survey() {
    auto source = read_source(source_api_, options_, notes_);
    WARREN_TRY(source);
    source_ = std::move(*source);
    WARREN_TRY(target_.preview(source_, refused_, notes_));
    WARREN_TRY(count());
    note_effects(source_.jobs, target_.message_bytes_max(), notes_);
    const auto reached = std::find_if(source_.jobs.begin(), source_.jobs.end(),
                                      [](const auto& job) { return job.second.has_answered; });
    if (reached == source_.jobs.end()) return {};
    const Result<bool> is_warren = check_distinct(options_, target_, reached->first.vhost);
    WARREN_TRY(is_warren);
    has_live_figures_ = *is_warren;
    return {};
  }

  Status count() {
    WARREN_TRY(count_queues(source_.jobs, options_));
    hold_back_unsafe(source_.jobs, options_, target_.message_bytes_max());
    return {};
  }

  bool any_job(const auto& test) const {
    return std::any_of(source_.jobs.begin(), source_.jobs.end(),
                       [&](const auto& entry) { return test(entry.second); });
  }

  // "5 messages from 2 queues"
  std::string sum_up(const auto& messages_of) const {
    std::uint64_t messages = 0;
    std::uint64_t queues = 0;
    for (const auto& [queue, job] : source_.jobs) {
      messages += messages_of(job);
      if (messages_of(job) > 0) ++queues;
    }
    return fmt::format("{} from {}", counted(messages, "message"), counted(queues, "queue"));
  }

  void say_what_would_move() const {
    if (options_.brings_definitions) {
      say(fmt::format("Would bring over {}.", contents_of(source_.definitions)));
    }
    if (options_.moves_messages) {
      const auto movable = [](const Job& job) { return job.is_movable() ? *job.ready : 0; };
      say(fmt::format("Would move {}.", sum_up(movable)));
    }
    say("This was a dry run: nothing was changed.");
  }

  Result<ExitCode> move_messages() {
    const std::atomic<bool>& stop = client::stop_on_signals();
    const Instant start = client::read_clock();
    const Status moved = move_in_passes(stop);
    say(fmt::format("Moved {} in {:.1f} s.", sum_up([](const Job& job) { return job.moved; }),
                    std::chrono::duration<double>(client::read_clock() - start).count()));
    if (!moved) return Error{moved.error().message + ". Run it again to go on"};
    WARREN_TRY(target_.take_back_permissions());
    if (stop) {
      say("Interrupted. Run it again to go on.");
      return some_left;
    }
    WARREN_TRY(await_last_figures());
    const Findings stays = what_stays(source_.jobs, Moment::after);
    stays.print("\nThese messages are still at the source:", options_.is_verbose);
    say(stays.empty() ? "No message is left at the source." : "Run it again to move the rest.");
    return stays.empty() ? all_moved : some_left;
  }

  // The source may dead-letter into a queue that has been emptied, so one pass is not enough. With
  // publishers that go on, none would be.
  Status move_in_passes(const std::atomic<bool>& stop) {
    constexpr int passes_max = 3;
    const auto is_movable = [](const Job& job) { return job.is_movable(); };
    for (int pass = 0; pass < passes_max && !stop && any_job(is_movable); ++pass) {
      WARREN_TRY(target_.lend_permissions(source_.jobs));
      WARREN_TRY(target_.measure(source_.jobs));
      WARREN_TRY(move_queues(source_.jobs, options_, target_.message_bytes_max(), stop));
      if (!stop) WARREN_TRY(count());
    }
    return {};
  }

  // RabbitMQ samples a quorum queue every 5 s, so its figures may still show this run's messages.
  Status await_last_figures() {
    const Instant deadline = client::read_clock() + (has_live_figures_ ? 0s : 8s);
    while (true) {
      WARREN_TRY(relist_queues(source_api_, options_, source_.jobs));
      const bool has_unacked = any_job([](const Job& job) { return job.unacked > 0; });
      if (!has_unacked || client::read_clock() >= deadline) return {};
      std::this_thread::sleep_for(1s);
    }
  }

  const Options& options_;
  Api source_api_;
  Target target_;
  Source source_;
  Findings refused_;
  Findings notes_;
  bool has_live_figures_ = false;
};

Result<ExitCode> run_command_line(int argc, char** argv) {
  const Result<std::optional<Options>> options = parse_options(argc, argv);
  WARREN_TRY(options);
  return *options ? Migration(**options).run() : all_moved;
}

}  // namespace

int run(int argc, char** argv) {
  const Result<ExitCode> code = run_command_line(argc, argv);
  if (code) return *code;
  fmt::print(stderr, "warren migrate: {}\n", printable(code.error().message));
  return could_not_finish;
}

}  // namespace warren::migrate
