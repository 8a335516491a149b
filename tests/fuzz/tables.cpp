// Field tables and message properties, and all that Warren derives from them.

#include "admin/json.h"
#include "fuzz/target.h"
#include "publishing/death.h"
#include "publishing/stored_properties.h"

namespace warren::fuzz {
namespace {

enum class Form : std::uint8_t { table, properties, headers, count };

amqp::Table every_type() {
  amqp::Table table{
      {"d", 1.5},           {"D", amqp::Decimal{2, 314}},
      {"S", "text"},        {"x", amqp::Value::bytes("\xff")},
      {"V", amqp::Value()}, {"F", amqp::Table{{"A", amqp::Value::array({1, "a", amqp::Table{}})}}}};
  for (const char type : std::string_view("tbBsuIilLT")) {
    table.append({&type, 1}, amqp::Value::integer(static_cast<amqp::FieldType>(type), 1));
  }
  return table;
}

amqp::Table nested(int levels) {
  return levels == 1 ? amqp::Table{} : amqp::Table{{"", nested(levels - 1)}};
}

Inputs tables_inputs() {
  const amqp::Table death{{"count", 1}, {"reason", "expired"}, {"queue", "q"}};
  const amqp::Table headers{{"x-death", amqp::Value::array({death})},
                            {"x-first-death-queue", "q"},
                            {"x-delay", 5},
                            {"CC", amqp::Value::array({"a"})},
                            {"BCC", amqp::Value::array({"b"})}};
  const amqp::Properties properties{"text/plain", "gzip", headers, 2,   5,       "1",   "back",
                                    "60000",      "id",   7,       "t", "guest", "app", "c"};
  return {tagged(Form::table, every_type().bytes()),
          tagged(Form::table, nested(amqp::nesting_max).bytes()),
          tagged(Form::properties, properties.to_bytes()),
          tagged(Form::properties, amqp::no_properties),
          tagged(Form::headers, headers.bytes()),
          tagged(Form::headers, nested(amqp::nesting_max).bytes())};
}

void check_fields(const amqp::Table& table) {
  amqp::Table copy;
  for (const amqp::FieldView& field : table) {
    copy.append(field.key, field.value);
    WARREN_CHECK(field.value.to_text() == amqp::Value(field.value).view().to_text());
  }
  WARREN_CHECK(copy == table);
  if (table.empty()) return;
  const std::string_view key = table.begin()->key;
  copy.set(key, 7);
  WARREN_CHECK(copy.find_integer(key) == 7);
  WARREN_CHECK(copy.erase(key) && !copy.contains(key));
}

bool run_table(std::string_view bytes) {
  const std::optional<amqp::TableView> view = amqp::TableView::parse(bytes);
  if (!view) return false;
  const amqp::Table table(*view);
  check_fields(table);
  check_codec_round_trip(table);

  const amqp::Table canonical = table.canonical();
  WARREN_CHECK(canonical.canonical() == canonical);
  WARREN_CHECK(equivalent(canonical.view(), *view) && equivalent(table.sorted().view(), *view));

  const auto json = admin::parse_json(admin::json::serialize(admin::json_of(table)));
  WARREN_CHECK(json && json->is_object());
  WARREN_CHECK(admin::typed_json_of(table).size() == table.size());
  return true;
}

// Dead-letters the message in queue "q", and returns its new properties.
std::string check_death(std::string_view stored, queue::Departure reason, bool replaces_keys) {
  publishing::Scan scan;
  WARREN_CHECK(scan.read(stored));
  std::string dead = record_death({"x", "k", stored, ""}, scan, {"q", reason, 1, replaces_keys});
  const std::optional<amqp::Properties> properties = amqp::Properties::parse(dead);
  WARREN_CHECK(properties && properties->headers && !properties->expiration);
  WARREN_CHECK(properties->message_id == scan.properties().message_id);
  WARREN_CHECK(publishing::is_cycle(*properties->headers, "q") ==
               (reason != queue::Departure::rejected));
  return dead;
}

void check_delivery(std::string_view stored, std::uint32_t times_returned) {
  const std::string delivered = publishing::needs_delivered_form(stored, times_returned)
                                    ? publishing::delivered_form(stored, times_returned)
                                    : std::string(stored);
  WARREN_CHECK(delivered.size() <= stored.size() + publishing::delivered_form_growth_bytes_max);
  const std::optional<amqp::Properties> properties = amqp::Properties::parse(delivered);
  WARREN_CHECK(properties && !properties->headers.value_or(amqp::TableView()).contains("BCC"));
}

bool run_properties(std::string_view bytes) {
  publishing::Scan scan;
  if (!scan.read(bytes)) return false;
  WARREN_CHECK(amqp::Properties::parse(scan.properties().to_bytes()) == scan.properties());

  const std::string stored = publishing::stored_form(scan.properties());
  const std::string expired = check_death(stored, queue::Departure::expired, false);
  const std::string rejected = check_death(expired, queue::Departure::rejected, true);
  for (const std::string* form : {&stored, &expired, &rejected}) {
    check_delivery(*form, 0);
    check_delivery(*form, 1);
  }
  // The same death again only counts, so a message that goes round does not grow.
  const std::string again = check_death(rejected, queue::Departure::rejected, true);
  WARREN_CHECK(check_death(again, queue::Departure::rejected, true).size() == again.size());
  return true;
}

// Headers without their length, which the fuzzer would have to keep right.
bool run_headers(std::string_view bytes) {
  const std::optional<amqp::TableView> headers = amqp::TableView::parse(bytes);
  return headers && run_properties(amqp::Properties{.headers = headers}.to_bytes());
}

bool run_tables(std::string_view input) {
  const auto form = take_tag<Form>(input);
  if (form == Form::table) return run_table(input);
  return form == Form::properties ? run_properties(input) : run_headers(input);
}

}  // namespace

const Target tables_target{"tables", tables_inputs, run_tables};

}  // namespace warren::fuzz
