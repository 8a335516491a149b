#include <gmock/gmock.h>

#include "cli/help.h"
#include "cli/invocation.h"
#include "cli/render.h"

namespace warren::cli {
namespace {

using admin::Failure;
using testing::ElementsAre;
using testing::HasSubstr;

Invocation parsed(std::string_view line) {
  return *parse_invocation(admin::words_of(line));
}

std::string shown(std::string_view line, std::string_view result) {
  const Invocation invocation = parsed(line);
  return render_result(invocation.request, *admin::parse_json(result), invocation.style);
}

TEST(CommandLine, OptionsMayComeAnywhere) {
  for (const char* line : {"-n hare -p v set_policy --priority -2 a b {}",
                           "set_policy a --vhost=v b {} -2 --node hare"}) {
    const admin::Request request = parsed(line).request;
    EXPECT_EQ(request.node, "hare");
    EXPECT_EQ(render_banner(request),
              "Setting policy \"a\" for pattern \"b\" to \"{}\" with priority \"-2\" for vhost "
              "\"v\" ...\n");
  }
}

TEST(CommandLine, TwoDashesEndTheOptions) {
  EXPECT_EQ(parsed("add_user -- ann --help").request["password"], "--help");
}

TEST(CommandLine, ColumnsHaveDefaultsAndMayBeSeparatedByCommas) {
  EXPECT_THAT(parsed("list_queues").request.rest, ElementsAre("name", "messages"));
  EXPECT_THAT(parsed("list_queues pid, name,pid").request.rest, ElementsAre("pid", "name"));
}

TEST(CommandLine, AMistakeIsNamed) {
  const std::tuple<const char*, Failure, const char*> mistakes[] = {
      {"", Failure::usage, "name a command"},
      {"list_qeues", Failure::usage, "did you mean 'list_queues'?"},
      {"list_queues mesages", Failure::usage, "did you mean 'messages'?"},
      {"list_queues --formater json", Failure::usage, "did you mean '--formatter'?"},
      {"list_queues --formatter xml", Failure::usage, "table, json or csv"},
      {"list_queues -p", Failure::usage, "-p needs a value"},
      {"list_queues --timeout soon", Failure::usage, "not a whole number"},
      {"list_users -p v", Failure::usage, "does not take --vhost"},
      {"delete_queue q --if-empty=false", Failure::usage, "takes no value"},
      {"set_permissions ann .* .*", Failure::usage, "needs <read>"},
      {"delete_user ann bob", Failure::usage, "too many arguments"},
      {"set_policy a b {} 1 --priority 2", Failure::usage, "given twice"},
      {"admit_node a b 1", Failure::usage, "no command"},
      {"add_member", Failure::unavailable, "add_member is not available"},
      {"list_queues --local", Failure::unavailable, "--local is not available"},
  };
  for (const auto& [line, failure, cause] : mistakes) {
    const auto invocation = parse_invocation(admin::words_of(line));
    ASSERT_FALSE(invocation) << line;
    EXPECT_EQ(invocation.error().failure, failure) << line;
    EXPECT_THAT(invocation.error().message, HasSubstr(cause));
  }
}

TEST(CommandLine, HelpCoversEveryCommandAndOption) {
  const std::string general = general_help("ctl");
  for (const admin::Command& command : admin::commands()) {
    EXPECT_FALSE(admin::is_planned(command.name));
    if (command.topic == admin::Topic::internal) continue;
    EXPECT_THAT(general, HasSubstr(command.help));
    for (const std::string& option : admin::words_of(command.options)) {
      EXPECT_THAT(command_help("ctl", command), HasSubstr("--" + option));
    }
  }
}

TEST(Output, AListingHasThreeFormats) {
  const char* rows = R"([{"name":"a\t\"b\n","messages":1,"state":"running"},{"name":"c"}])";
  EXPECT_EQ(shown("list_queues", rows), "name\tmessages\na\\t\"b\\n\t1\nc\t\n");
  EXPECT_EQ(shown("list_queues -s messages", rows), "1\n\n");
  EXPECT_EQ(shown("list_queues name --formatter csv", rows), "\"name\"\n\"a\t\"\"b\n\"\n\"c\"\n");
  EXPECT_EQ(shown("list_queues name --formatter json", rows),
            "[\n{\"name\":\"a\\t\\\"b\\n\"}\n,{\"name\":\"c\"}\n]\n");
  EXPECT_EQ(shown("list_queues", "[]"), "");
}

TEST(Output, ListsAndArgumentsLookAsInRabbitMq) {
  EXPECT_EQ(shown("list_users -s", R"([{"user":"a","tags":["x","y"]}])"), "a\t[x, y]\n");
  EXPECT_EQ(
      shown("list_queues -s arguments", R"([{"arguments":[["a","long",5],["b","longstr","c"]]}])"),
      "[{\"a\",5},{\"b\",\"c\"}]\n");
}

TEST(Requests, KeepAnyBytes) {
  admin::Request request = parsed("set_user_tags ann a b --timeout 7").request;
  request.arguments["username"] = std::string("\xff\0\"", 3);
  const auto decoded = admin::decode_request(admin::encode_request(request));
  ASSERT_TRUE(decoded);
  EXPECT_EQ(decoded->arguments, request.arguments);
  EXPECT_EQ(decoded->rest, request.rest);
  EXPECT_EQ(decoded->timeout, 7s);
}

TEST(Requests, ThatAreMalformedAreRefused) {
  for (const char* text : {"", "[]", "{}", R"({"command":1})", R"({"command":"ping"})"}) {
    EXPECT_FALSE(admin::decode_request(text)) << text;
  }
  EXPECT_FALSE(admin::decode_request(admin::encode_request({.op = admin::Op::delete_vhost})));
}

TEST(Requests, AreAnsweredOnce) {
  std::vector<std::string> sent;
  admin::Call call({}, [&](std::string reply) { sent.push_back(std::move(reply)); });
  call.expire();
  call.answer(admin::success());
  EXPECT_THAT(sent, ElementsAre(HasSubstr("\"failure\":75")));
}

}  // namespace
}  // namespace warren::cli
