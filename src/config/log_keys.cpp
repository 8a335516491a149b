#include "config/key.h"

namespace warren::config {
namespace {

LogOutput& output_named_by(Set set) {
  return set.entry.key.starts_with("log.file.") ? set.settings.logs.file
                                                : set.settings.logs.console;
}

Status set_default_log_level(Set set) {
  return Assignment::store(parse_log_level(set.entry.value), set.settings.logs.default_level);
}

Status set_output_level(Set set) {
  return Assignment::store(parse_log_level(set.entry.value), output_named_by(set).level);
}

Status set_output_format(Set set) {
  return set.choice(output_named_by(set).format,
                    {{"plaintext", log::Format::text}, {"json", log::Format::json}});
}

Status set_log_file(Set set) {
  set.settings.logs.path = set.entry.value == "false" ? "" : set.entry.value;
  return {};
}

constexpr Key log_key_table[] = {
    {"log.default.level", set_default_log_level, "`info`",
     "`debug`, `info`, `warning` or `error`. `none` still logs errors"},
    {"log.console.level log.file.level", set_output_level, "that level", "The level of one output"},
    {"log.console.formatter log.file.formatter", set_output_format, "`plaintext`", "Or `json`"},
    {"log.console", [](Set set) { return set.flag(set.settings.logs.uses_console); }, "`true`",
     "`false` leaves only errors on standard error"},
    {"log.dir", [](Set set) { return set.text(set.settings.logs.folder); },
     "`log` under the [data base](configuration.md#data)",
     "The file's folder; also `RABBITMQ_LOG_BASE`"},
    {"log.file", set_log_file, "`<node>.log`",
     "The file, or `false`; also `RABBITMQ_LOGS`, where `-` means none"},
    {"log.file.rotation.*",
     [](Set set) { return set.no_effect("rotate the file with logrotate and SIGHUP"); }, "",
     "No effect: see [rotation](#rotation)"},
};

}  // namespace

std::span<const Key> log_keys() {
  return log_key_table;
}

}  // namespace warren::config
