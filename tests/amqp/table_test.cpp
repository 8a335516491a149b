#include "amqp/table.h"

#include <gtest/gtest.h>

#include "base/codec.h"
#include "base/mutation.h"

namespace warren::amqp {
namespace {

using namespace std::string_view_literals;

// One field of each type, keyed by its tag.
constexpr std::string_view every_type =
    "\1tt\2"
    "\1bb\xff"
    "\1BB\xff"
    "\1ss\xff\xfe"
    "\1uu\xff\xfe"
    "\1II\xff\xff\xff\xfd"
    "\1ii\xff\xff\xff\xfd"
    "\1ll\x80\0\0\0\0\0\0\0"
    "\1LL\0\0\0\0\0\0\1\0"
    "\1ff\x3f\xc0\0\0"
    "\1dd\xc0\x04\0\0\0\0\0\0"
    "\1DD\3\0\0\0\x19"
    "\1TT\xff\xff\xff\xff\xff\xff\xff\xff"
    "\1SS\0\0\0\2hi"
    "\1xx\0\0\0\1\0"
    "\1AA\0\0\0\x08"
    "b\1S\0\0\0\1z"
    "\1FF\0\0\0\3\1kV"
    "\1VV"sv;

ValueView sample(std::string_view key) {
  return TableView::parse(every_type).value().find(key).value();
}

Table nested(int levels) {
  Value value = Table{};
  for (int level = 2; level < levels; ++level) {
    value = level % 2 == 0 ? Value::array({value}) : Value(Table{{"k", value}});
  }
  return {{"k", value}};
}

TEST(Table, ReadsIntegersOfEveryWidthWithTheirSigns) {
  const std::pair<const char*, std::int64_t> expected[] = {
      {"b", -1}, {"B", 255},        {"s", -2},        {"u", 65534},
      {"I", -3}, {"i", 4294967293}, {"l", INT64_MIN}, {"L", 256}};
  for (const auto& [key, number] : expected) EXPECT_EQ(sample(key).as_integer(), number) << key;
  for (const char* key : {"t", "f", "D", "T", "S", "V"})
    EXPECT_FALSE(sample(key).as_integer()) << key;
}

TEST(Table, ReadsTheOtherTypes) {
  EXPECT_EQ(sample("t").as_bool(), true);
  EXPECT_EQ(sample("f").as_double(), 1.5);
  EXPECT_EQ(sample("d").as_double(), -2.5);
  EXPECT_EQ(sample("D").as_decimal(), (Decimal{3, 25}));
  EXPECT_EQ(sample("T").as_timestamp(), UINT64_MAX);
  EXPECT_EQ(sample("S").as_string(), "hi");
  EXPECT_EQ(sample("x").as_bytes(), "\0"sv);
  EXPECT_EQ(sample("A").as_array().value().begin()->as_integer(), 1);
  EXPECT_TRUE(sample("F").as_table().value().contains("k"));
  EXPECT_EQ(sample("V").type(), FieldType::none);
}

TEST(Table, DescribesValuesForErrorTexts) {
  EXPECT_EQ(name_of(sample("I").type()), "signedint");
  EXPECT_EQ(name_of(sample("L").type()), "long");
  EXPECT_EQ(sample("S").to_text(), "hi");
  EXPECT_EQ(sample("D").to_text(), "0.025");
  EXPECT_EQ(sample("A").to_text(), R"([1,"z"])");
  EXPECT_EQ(sample("F").to_text(), R"({"k":undefined})");
}

TEST(Table, BuildsWhatItReads) {
  EXPECT_EQ(Value(INT64_MIN).view(), sample("l"));
  EXPECT_EQ(Value::integer(FieldType::int16, -2).view(), sample("s"));
  EXPECT_EQ(Value(-2.5).view(), sample("d"));
  EXPECT_EQ(Value(Decimal{3, 25}).view(), sample("D"));
  EXPECT_EQ(Value::timestamp(UINT64_MAX).view(), sample("T"));
  EXPECT_EQ(Value("hi").view(), sample("S"));
  EXPECT_EQ(Value::bytes("\0"sv).view(), sample("x"));
  EXPECT_EQ(Value::array({Value::integer(FieldType::int8, 1), "z"}).view(), sample("A"));
  EXPECT_EQ(Value(Table{{"k", {}}}).view(), sample("F"));
  EXPECT_EQ(Value(false).view().as_bool(), false);
}

TEST(Table, SetReplacesInPlaceAndEraseDropsEveryRepeat) {
  Table table{{"a", 1}, {"b", 2}, {"a", 3}, {"b", 4}};
  EXPECT_EQ(table.find_integer("b"), 2);
  table.set("a", "new");
  table.set("c", *table.find("a"));
  EXPECT_EQ(table, (Table{{"a", "new"}, {"b", 2}, {"b", 4}, {"c", "new"}}));
  EXPECT_TRUE(table.erase("b"));
  EXPECT_FALSE(table.erase("b"));
  EXPECT_EQ(table, (Table{{"a", "new"}, {"c", "new"}}));
  EXPECT_FALSE(table.find_integer("a"));
}

TEST(Table, StaysWellFormedWhenAKeyIsTooLong) {
  Table table;
  table.set(std::string(300, 'k'), 1);
  table.set(std::string(300, 'k'), 2);
  EXPECT_EQ(table, (Table{{std::string(255, 'k'), 2}}));
}

TEST(Table, EquivalenceIgnoresWidthsAndKeyOrderButNothingElse) {
  const Value narrow = Value::integer(FieldType::uint8, 5);
  const Table left{{"b", Table{{"y", narrow}, {"x", true}}}, {"a", Value::array({narrow})}};
  const Table right{{"a", Value::array({5})}, {"b", Table{{"x", true}, {"y", 5}}}};
  EXPECT_TRUE(equivalent(left, right));
  EXPECT_EQ(left.canonical(), right);
  EXPECT_EQ(left.sorted().begin()->value, left.find("a"));
  EXPECT_TRUE(equivalent(sample("f"), Value(1.5)));
  EXPECT_FALSE(equivalent(sample("b"), sample("B")));
  EXPECT_FALSE(equivalent(Value(1), Value(true)));
  EXPECT_FALSE(equivalent(Value("5"), Value(5)));
  EXPECT_FALSE(equivalent(Value::array({1, 2}), Value::array({2, 1})));
  EXPECT_FALSE(equivalent(left, Table{}));
}

TEST(Table, RefusesUnknownTypesAndOverrunningValues) {
  for (const auto bytes : {"\1k"sv, "\1k?"sv, "\2k"sv, "\1kI\0\0\0"sv, "\1kS\xff\xff\xff\xff"sv,
                           "\1kA\0\0\0\1b\1"sv}) {
    EXPECT_FALSE(TableView::parse(bytes)) << bytes;
  }
}

TEST(Table, RefusesNestingPastTheLimit) {
  EXPECT_TRUE(TableView::parse(nested(nesting_max).bytes()));
  EXPECT_FALSE(TableView::parse(nested(nesting_max + 1).bytes()));
}

TEST(Table, IsStoredExactlyAndCheckedWhenLoaded) {
  const Table table(TableView::parse(every_type).value());
  EXPECT_EQ(decoded<Table>(encoded(table)), table);
  EXPECT_EQ(decoded<Value>(encoded(Value(sample("u")))), Value(sample("u")));
  EXPECT_TRUE(decoded<Value>(encoded(Value(nested(nesting_max)))));
  EXPECT_FALSE(decoded<Table>(encoded("\1k?"sv)));
  EXPECT_FALSE(decoded<Value>(encoded(Table{})));
}

TEST(Table, DamagedInputIsRefusedOrCopiedExactly) {
  Random random(1);
  int accepted = 0;
  for (int round = 0; round < 5000; ++round) {
    const Mutant mutant(std::string(every_type), random);
    const auto table = TableView::parse(mutant.view());
    if (!table) continue;
    ++accepted;
    Table copy;
    for (const FieldView& field : *table) copy.append(field.key, field.value);
    ASSERT_EQ(copy.bytes(), mutant.view()) << round;
    ASSERT_TRUE(equivalent(copy.canonical(), copy)) << Value(copy).view().to_text();
  }
  EXPECT_GT(accepted, 100);
}

}  // namespace
}  // namespace warren::amqp
