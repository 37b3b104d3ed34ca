#include "bazel_server.hpp"

#include <fmt/core.h>

#include "pgoloop/support/error.hpp"
#include "pgoloop/support/log_excerpt.hpp"

namespace pgoloop::buildsys {
namespace {

constexpr int bad_command_line = 2;

void require_success(const BazelCall& call, const std::string& verb, const ProcessExit& exit) {
  if (exit.ok()) return;
  const std::string excerpt = log_excerpt(call.log);
  const std::string message = fmt::format("bazel {} {}\n{}", verb, exit.describe(), excerpt);
  const std::string log = "the whole log is in " + display_path(call.log);
  if (contains(excerpt, "no such target") || contains(excerpt, "no such package") ||
      contains(excerpt, "no targets found"))
    throw bad_input(message, "check targets under [build]; " + log);
  if (exit.code == bad_command_line)
    throw bad_input(message, "check args under [build], and .bazelrc; " + log);
  if (contains(excerpt, "remote") || contains(excerpt, "Remote"))
    throw failure(message, "check that the remote cache or executor can be reached; " + log);
  throw failure(message, log);
}

std::string as_query(const Strings& targets) {
  std::string query = "set()";
  for (const std::string& target : targets) {
    const bool excluded = target.starts_with('-');
    query += fmt::format(R"( {} "{}")", excluded ? '-' : '+', target.substr(excluded ? 1 : 0));
  }
  return query;
}

}  // namespace

ProcessSpec BazelServer::command(const BazelCall& call, const std::string& verb,
                                 const Strings& arguments) const {
  Strings argv = call.program;
  argv.push_back(verb);
  append(argv, call.flags);
  append(argv, arguments);
  append_to_log(call.log, "$ " + shell_join(argv));
  // The answer is kept apart from the progress, which goes to the log.
  argv.insert(argv.begin(), {"/bin/sh", "-c", R"(exec "$@" >"$0")", scratch_.path() / "answer"});
  return {argv, call.workspace, call.environment, call.log};
}

BazelServer::BazelServer(const BazelCall& call, std::optional<FileLock> turn) : turn_(std::move(turn)) {
  ProcessSpec spec = command(call, "info", {"execution_root"});
  spec.linger_seconds = 1e9;
  first_client_.emplace(spec);
  while (!first_client_->command_exit()) first_client_->wait_for(0.2, call.tick);
  require_success(call, "info", *first_client_->command_exit());
  execution_root_ = trim(read_file(scratch_.path() / "answer"));
}

std::string BazelServer::ask(const BazelCall& call, const std::string& verb, const Strings& arguments) const {
  require_success(call, verb, run(command(call, verb, arguments), {}, call.tick));
  return read_file(scratch_.path() / "answer");
}

void BazelServer::build(const BazelCall& call, const Strings& more_flags) const {
  Strings arguments = more_flags;
  arguments.emplace_back("--");
  append(arguments, call.targets);
  ask(call, "build", arguments);
}

std::string BazelServer::actions(const BazelCall& call) const {
  return ask(call, "aquery",
             {"--output=jsonproto", "--include_param_files", "deps(" + as_query(call.targets) + ")"});
}

Strings BazelServer::wanted_files(const BazelCall& call) const {
  return split(ask(call, "cquery", {"--output=files", as_query(call.targets)}), '\n');
}

}  // namespace pgoloop::buildsys
