#include "migrate/progress.h"

#include <fmt/core.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <string>

namespace warren::migrate {

Progress::Progress(Figures total, Instant now)
    : total_(total), is_terminal_(isatty(STDERR_FILENO) == 1), started_at_(now), due_(now) {}

void Progress::show(Figures done, bool is_blocked, Instant now) {
  if (now < due_) return;
  due_ = now + (is_terminal_ ? 100ms : 2s);
  draw(done, is_blocked, now);
}

void Progress::finish(Figures done, Instant now) {
  draw(done, /*is_blocked=*/false, now);
  if (is_terminal_) fmt::print(stderr, "\n");
}

void Progress::draw(Figures done, bool is_blocked, Instant now) const {
  const std::uint64_t total = std::max({total_.messages, done.messages, std::uint64_t{1}});
  const std::uint64_t elapsed_ms = std::max<std::int64_t>((now - started_at_) / 1ms, 1);
  const std::string figures = fmt::format(
      "{:3}%  {}/{} messages  {}/{} queues  {}", done.messages * 100 / total, done.messages, total,
      done.queues, total_.queues,
      is_blocked ? "blocked by an alarm" : fmt::format("{}/s", done.messages * 1000 / elapsed_ms));
  if (!is_terminal_) return fmt::print(stderr, "{}\n", figures);

  constexpr std::size_t bar_columns = 20;
  const std::string line = fmt::format(
      "[{:<{}}] {}", std::string(done.messages * bar_columns / total, '#'), bar_columns, figures);
  // A line that wraps could not be drawn over.
  winsize size{};
  ioctl(STDERR_FILENO, TIOCGWINSZ, &size);
  fmt::print(stderr, "\r{}\x1b[K", line.substr(0, size.ws_col > 0 ? size.ws_col - 1 : line.size()));
}

}  // namespace warren::migrate
